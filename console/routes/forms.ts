// A form that succeeds leads back to its result. One that is refused is shown again, filled in, with the problem beside it.
import type { FastifyPluginAsync, FastifyReply, FastifyRequest } from 'fastify'
import { type Questioning, UnknownName } from '../../activities/feedback/names.js'
import { blamed } from '../../schemas/diagnosis.js'
import { type ConsoleContext, namesByEnvironment } from '../context.js'
import type { RefusedForm } from '../pages/forms.js'
import { incidentPath } from '../pages/parts.js'
import { silencesPage } from '../pages/silences.js'
import { sendIncidentPage } from './incident.js'
import { acceptQuestion } from './questions.js'
import { sendPage } from './replies.js'
import { acceptFeedback, BadFields, type ById, findDiagnosis, startSilence } from './requests.js'

const SEE_OTHER = 303

type Form = { Body?: Record<string, string> }
/** A form on an incident's page says so, to be sent back there. */
type Returning = { Querystring: { incident?: string } }

function showResult(reply: FastifyReply, incidentId?: string): FastifyReply {
  return reply.redirect(incidentId ? `${incidentPath(incidentId)}#outcome` : '/silences', SEE_OTHER)
}

/** A program may post a form too, and cannot answer a question. */
const questioningOf = ({ headers }: FastifyRequest): Questioning =>
  headers.accept?.includes('text/html') ? 'any' : 'slip'

/** Gives what to show again if the work was refused for one of the `fields`, the first of which takes a name. */
async function attempt(
  { body: values = {} }: FastifyRequest<Form>,
  fields: [string, ...string[]],
  work: () => Promise<unknown>,
): Promise<RefusedForm | undefined> {
  try {
    await work()
    return undefined
  } catch (error) {
    if (error instanceof UnknownName) return { values, problems: { [fields[0]]: error.message }, isUnknownName: true }
    if (error instanceof BadFields && fields.some((field) => field in error.problems)) {
      return { values, problems: error.problems }
    }
    throw error
  }
}

/** A page that was drawn before somebody named another cause must not undo their word with one click. */
async function refuseStaleConfirmation(context: ConsoleContext, id: string, sequence: number): Promise<void> {
  const standing = (await context.store.knowledge.feedback(id))?.cause
  const [seen] = standing && Number.isInteger(sequence) ? (await findDiagnosis(context, id, sequence)).causes : []
  if (!standing || !seen || blamed(seen) === standing.name) return
  const cause = `Meanwhile, somebody has named ${standing.name} as the cause. To overrule that, enter ${blamed(seen)} here.`
  throw new BadFields({ cause })
}

export function formRoutes(context: ConsoleContext): FastifyPluginAsync {
  const { store, now } = context
  const sendSilences = async (reply: FastifyReply, refused?: RefusedForm): Promise<FastifyReply> =>
    sendPage(reply, silencesPage(await store.silences.active(now()), await namesByEnvironment(context), refused))

  return async (routes) => {
    routes.addContentTypeParser('application/x-www-form-urlencoded', { parseAs: 'string' }, (_request, body, done) =>
      done(null, Object.fromEntries(new URLSearchParams(String(body)))),
    )
    routes.post<ById & Form>('/incidents/:id/feedback', async (request, reply) => {
      const { id } = request.params
      const { cause: _cause, family: _family, ...rest } = request.body ?? {}
      // "Wrong" is a button of the correction's form, so that it keeps the note.
      if (rest.judgement === 'wrong') request.body = rest
      const refused = await attempt(request, ['cause', 'family', 'note'], async () => {
        if (rest.judgement === 'confirmed') await refuseStaleConfirmation(context, id, Number(rest.sequence))
        await acceptFeedback(context, request, questioningOf(request))
      })
      if (!refused) return showResult(reply, id)
      return sendIncidentPage(context, reply.code(400), id, { [rest.judgement ? 'correct' : 'note']: refused })
    })
    routes.post<ById & Form>('/incidents/:id/questions', async (request, reply) => {
      const { id } = request.params
      const refused = await attempt(request, ['question'], () => acceptQuestion(context, request))
      if (!refused) return reply.redirect(`${incidentPath(id)}#answers`, SEE_OTHER)
      return sendIncidentPage(context, reply.code(400), id, { question: refused })
    })

    routes.get('/silences', (_request, reply) => sendSilences(reply))
    routes.post<Returning & Form>('/silences', async (request, reply) => {
      const { incident } = request.query
      const refused = await attempt(request, ['component', 'environment', 'duration', 'reason'], () =>
        startSilence(context, request, questioningOf(request)),
      )
      if (!refused) return showResult(reply, incident)
      reply.code(400)
      return incident ? sendIncidentPage(context, reply, incident, { silence: refused }) : sendSilences(reply, refused)
    })
    routes.post<ById & Returning>('/silences/:id/lift', async ({ params, query }, reply) => {
      await store.silences.lift(params.id, now())
      return showResult(reply, query.incident)
    })
  }
}
