import type { FastifyPluginAsync } from 'fastify'
import type { ConsoleContext } from '../context.js'
import { readStatus } from '../status.js'
import { findIncidents, MAX_LISTED, readIncidentQuery } from './incident-query.js'
import { acceptQuestion } from './questions.js'
import { acceptFeedback, type ById, findDiagnosis, NotFound, startSilence, statusCodeOf } from './requests.js'

export function apiRoutes(context: ConsoleContext): FastifyPluginAsync {
  const { store, now } = context
  return async (routes) => {
    routes.setErrorHandler((error: Error, request, reply) => {
      if (statusCodeOf(error) >= 500) request.log.error(error)
      return reply.code(statusCodeOf(error)).send({ message: error.message })
    })
    routes.get('/api/status', () => readStatus(context))
    routes.get('/api/incidents', async ({ query }, reply) => {
      const { diagnoses, older } = await findIncidents(store, readIncidentQuery(query), MAX_LISTED)
      if (older) reply.header('link', `</api/incidents${older}>; rel="next"`)
      return diagnoses
    })
    routes.get<ById>('/api/incidents/:id', ({ params }) => findDiagnosis(context, params.id))
    routes.get<ById>('/api/incidents/:id/feedback', async ({ params }) => {
      const feedback = await store.knowledge.feedback(params.id)
      if (!feedback) throw new NotFound(`there is no feedback on incident ${params.id}`)
      return feedback
    })
    routes.get<ById>('/api/incidents/:id/feedback/history', async ({ params }) =>
      store.knowledge.feedbackHistory((await findDiagnosis(context, params.id)).incidentId),
    )
    routes.post<ById>('/api/incidents/:id/feedback', async (request, reply) =>
      reply.code(202).send(await acceptFeedback(context, request, 'slip')),
    )
    routes.get<ById>('/api/incidents/:id/questions', async ({ params }) =>
      store.answers.about((await findDiagnosis(context, params.id)).incidentId, MAX_LISTED),
    )
    routes.post<ById>('/api/incidents/:id/questions', (request) => acceptQuestion(context, request))
    routes.get('/api/silences', () => store.silences.active(now()))
    routes.post('/api/silences', async (request, reply) =>
      reply.code(201).send(await startSilence(context, request, 'slip')),
    )
    routes.delete<ById>('/api/silences/:id', async ({ params }, reply) => {
      if (!(await store.silences.lift(params.id, now()))) throw new NotFound(`no silence ${params.id} is in force`)
      return reply.code(204).send()
    })
  }
}
