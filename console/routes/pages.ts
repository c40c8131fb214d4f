import { createHash } from 'node:crypto'
import type { FastifyPluginAsync, FastifyReply } from 'fastify'
import type { ConsoleContext } from '../context.js'
import { errorPage } from '../pages/frame.js'
import { incidentPage } from '../pages/incident/page.js'
import { listPage } from '../pages/list.js'
import { incidentPath } from '../pages/parts.js'
import { silencesPage } from '../pages/silences.js'
import { statusPage } from '../pages/status.js'
import { htmlReport } from '../report.js'
import { readStatus } from '../status.js'
import { acceptFeedback, type ById, findDiagnosis, LISTED_INCIDENTS, startSilence, statusCodeOf } from './requests.js'

const SEE_OTHER = 303
const SHOWN_ALERTS = 50

/** A form on an incident's page says so, to be sent back there. */
type Returning = { Querystring: { incident?: string } }

type Form = { Body?: Record<string, string> }

const sendPage = (reply: FastifyReply, page: string): FastifyReply => reply.type('text/html; charset=utf-8').send(page)

function goBack(reply: FastifyReply, { incident }: Returning['Querystring']): FastifyReply {
  return reply.redirect(incident ? incidentPath(incident) : '/silences', SEE_OTHER)
}

export function pageRoutes(context: ConsoleContext): FastifyPluginAsync {
  const { store, config, now } = context
  return async (routes) => {
    routes.addContentTypeParser('application/x-www-form-urlencoded', { parseAs: 'string' }, (_request, body, done) =>
      done(null, Object.fromEntries(new URLSearchParams(String(body)))),
    )
    routes.setErrorHandler((error: Error, request, reply) => {
      if (statusCodeOf(error) >= 500) request.log.error(error)
      return sendPage(reply.code(statusCodeOf(error)), errorPage(error.message))
    })

    routes.get('/', async (_request, reply) => {
      const diagnoses = await store.diagnoses.latest(LISTED_INCIDENTS)
      const incidents = await Promise.all(
        diagnoses.map(async (diagnosis) => ({
          diagnosis,
          feedback: await store.knowledge.feedback(diagnosis.incidentId),
        })),
      )
      return sendPage(reply, listPage(incidents, await store.silences.active(now()), await readStatus(context)))
    })
    routes.get('/status', async (_request, reply) => sendPage(reply, statusPage(await readStatus(context), config)))
    routes.get('/silences', async (_request, reply) => {
      const environments = (await store.environments()).map(({ environment }) => environment)
      return sendPage(reply, silencesPage(await store.silences.active(now()), environments))
    })

    routes.get<ById>('/incidents/:id', async ({ params, headers }, reply) => {
      const diagnosis = await findDiagnosis(context, params.id)
      const state = {
        diagnosis,
        feedback: await store.knowledge.feedback(params.id),
        silences: await store.silences.active(now()),
        alerts: await store.alerts.enriched(SHOWN_ALERTS, params.id),
      }
      // An open page asks every two seconds, and laying out a large graph is slow.
      const etag = `"${createHash('sha256').update(JSON.stringify(state)).digest('base64url')}"`
      reply.header('etag', etag)
      return headers['if-none-match'] === etag ? reply.code(304).send() : sendPage(reply, incidentPage(state, config))
    })
    routes.get<ById>('/incidents/:id/report', async ({ params }, reply) => {
      const report = htmlReport([await findDiagnosis(context, params.id)], config)
      const name = `incident-${params.id.replace(/\W/g, '_')}.html`
      return sendPage(reply.header('content-disposition', `attachment; filename="${name}"`), report)
    })

    routes.post<ById & Form>('/incidents/:id/feedback', async ({ params, body }, reply) => {
      // "Wrong" is a button of the correction's form, so that it keeps the note.
      const { cause: _cause, family: _family, ...rest } = body ?? {}
      await acceptFeedback(context, params.id, rest.judgement === 'wrong' ? rest : body)
      return goBack(reply, { incident: params.id })
    })
    routes.post<Returning>('/silences', async ({ query, body }, reply) => {
      await startSilence(context, body)
      return goBack(reply, query)
    })
    routes.post<ById & Returning>('/silences/:id/lift', async ({ params, query }, reply) => {
      await store.silences.lift(params.id, now())
      return goBack(reply, query)
    })
  }
}
