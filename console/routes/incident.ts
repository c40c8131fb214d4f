import type { FastifyPluginAsync, FastifyReply } from 'fastify'
import { knownNames } from '../../activities/feedback/names.js'
import type { ConsoleContext } from '../context.js'
import { chartsEndMs, readIncidentRecord, readPostmortem, withLaterReadings } from '../incident-record.js'
import { markdownReport } from '../markdown.js'
import type { ActionState } from '../pages/incident/actions.js'
import { incidentPage } from '../pages/incident/page.js'
import { htmlReport } from '../report.js'
import { sendPage, sendUnlessSame } from './replies.js'
import { type ById, findDiagnosis } from './requests.js'

export async function sendIncidentPage(
  context: ConsoleContext,
  reply: FastifyReply,
  id: string,
  refused?: ActionState['refused'],
): Promise<FastifyReply> {
  const { store, config, now } = context
  const diagnosis = await findDiagnosis(context, id)
  const state = {
    ...(await readIncidentRecord(store, config, diagnosis)),
    isReflected: (await store.knowledge.feedback(id))?.reflected ?? false,
    silences: await store.silences.active(now()),
    names: await knownNames(store, diagnosis.environment),
    chartsEndMs: await chartsEndMs(store, diagnosis),
    continuedIn: (await store.alerts.handovers(id)).flatMap(({ from, to }) => (from === id ? to : [])),
    refused,
  }
  return sendUnlessSame(reply, state, async () =>
    incidentPage({ ...state, diagnosis: await withLaterReadings(store, diagnosis, state.chartsEndMs) }, config),
  )
}

const asFile = (reply: FastifyReply, id: string, extension: string): FastifyReply =>
  reply.header('content-disposition', `attachment; filename="incident-${id.replace(/\W/g, '_')}.${extension}"`)

export function incidentRoutes(context: ConsoleContext): FastifyPluginAsync {
  const { store, config } = context
  const postmortem = async (id: string) => readPostmortem(store, config, await findDiagnosis(context, id))
  return async (routes) => {
    routes.get<ById>('/incidents/:id', ({ params }, reply) => sendIncidentPage(context, reply, params.id))
    routes.get<ById>('/incidents/:id/report', async ({ params: { id } }, reply) => {
      const report = htmlReport([await postmortem(id)], config)
      return sendPage(asFile(reply, id, 'html'), report)
    })
    routes.get<ById>('/incidents/:id/report.md', async ({ params: { id } }, reply) => {
      const report = markdownReport(await postmortem(id))
      return asFile(reply, id, 'md').type('text/markdown; charset=utf-8').send(report)
    })
  }
}
