import type { FastifyPluginAsync } from 'fastify'
import type { ConsoleContext } from '../context.js'
import { readStatus } from '../status.js'
import {
  acceptFeedback,
  type ById,
  findDiagnosis,
  LISTED_INCIDENTS,
  NotFound,
  startSilence,
  statusCodeOf,
} from './requests.js'

export function apiRoutes(context: ConsoleContext): FastifyPluginAsync {
  const { store, now } = context
  return async (routes) => {
    routes.setErrorHandler((error: Error, request, reply) => {
      if (statusCodeOf(error) >= 500) request.log.error(error)
      return reply.code(statusCodeOf(error)).send({ message: error.message })
    })
    routes.get('/api/status', () => readStatus(context))
    routes.get('/api/incidents', () => store.diagnoses.latest(LISTED_INCIDENTS))
    routes.get<ById>('/api/incidents/:id', ({ params }) => findDiagnosis(context, params.id))
    routes.get<ById>('/api/incidents/:id/feedback', async ({ params }) => {
      const feedback = await store.knowledge.feedback(params.id)
      if (!feedback) throw new NotFound(`there is no feedback on incident ${params.id}`)
      return feedback
    })
    routes.post<ById>('/api/incidents/:id/feedback', async ({ params, body }, reply) =>
      reply.code(202).send(await acceptFeedback(context, params.id, body)),
    )
    routes.get('/api/silences', () => store.silences.active(now()))
    routes.post('/api/silences', async ({ body }, reply) => reply.code(201).send(await startSilence(context, body)))
    routes.delete<ById>('/api/silences/:id', async ({ params }, reply) => {
      if (!(await store.silences.lift(params.id, now()))) throw new NotFound(`no silence ${params.id} is in force`)
      return reply.code(204).send()
    })
  }
}
