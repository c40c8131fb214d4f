import type { FastifyPluginAsync } from 'fastify'
import { unique } from '../../analysis/collections.js'
import { type ConsoleContext, namesByEnvironment } from '../context.js'
import { withVerdicts } from '../incident-record.js'
import { errorPage } from '../pages/frame.js'
import { listPage } from '../pages/list.js'
import { statusPage } from '../pages/status.js'
import { readStatus } from '../status.js'
import { unmatchedPatterns } from '../unmatched-patterns.js'
import { formRoutes } from './forms.js'
import { incidentRoutes } from './incident.js'
import { findIncidents, MAX_LISTED, readIncidentQuery } from './incident-query.js'
import { sendPage } from './replies.js'
import { statusCodeOf } from './requests.js'
import { serviceRoutes } from './services.js'

const PAGE_SIZE = 50

export function pageRoutes(context: ConsoleContext): FastifyPluginAsync {
  const { store, config, now } = context
  return async (routes) => {
    routes.setErrorHandler((error: Error, request, reply) => {
      if (statusCodeOf(error) >= 500) request.log.error(error)
      return sendPage(reply.code(statusCodeOf(error)), errorPage(error.message))
    })
    routes.register(incidentRoutes(context))
    routes.register(formRoutes(context))
    routes.register(serviceRoutes(context))

    routes.get('/', async (request, reply) => {
      const query = readIncidentQuery(request.query)
      // Open incidents head the first page, however old they are.
      const open = await findIncidents(store, { ...query, limit: undefined }, MAX_LISTED, query.before ? [] : ['open'])
      const earlier = await findIncidents(store, query, PAGE_SIZE, ['resolved', 'queried'])
      const names = await namesByEnvironment(context)
      const page = listPage({
        query,
        open: await withVerdicts(store, open.diagnoses),
        earlier: await withVerdicts(store, earlier.diagnoses),
        older: earlier.older,
        environments: unique([...names.keys(), ...(await store.diagnoses.environments())]).sort(),
        names: unique([...names.values()].flat()),
        silences: await store.silences.active(now()),
        status: await readStatus(context),
      })
      return sendPage(reply, page)
    })
    routes.get('/incidents', ({ url }, reply) => reply.redirect(`/${url.replace(/^[^?]*/, '')}`))
    routes.get('/status', async (_request, reply) =>
      sendPage(reply, statusPage(await readStatus(context), config, await unmatchedPatterns(store, config))),
    )
  }
}
