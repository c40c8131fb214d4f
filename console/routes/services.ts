import type { FastifyPluginAsync } from 'fastify'
import { z } from 'zod'
import { groupBy } from '../../analysis/collections.js'
import { involvedNames } from '../../schemas/diagnosis.js'
import { HOUR_MS } from '../../schemas/series-query.js'
import { type ConsoleContext, namesByEnvironment } from '../context.js'
import { withVerdicts } from '../incident-record.js'
import { RANGES_IN_HOURS, servicePage, servicesPage } from '../pages/services.js'
import { readService } from '../service.js'
import { MAX_LISTED } from './incident-query.js'
import { sendPage, sendUnlessSame } from './replies.js'
import { checked, NotFound } from './requests.js'

const SHOWN_INCIDENTS = 10

const ServiceQuery = z.object({
  environment: z.string('Give it once.').optional(),
  hours: z.enum(RANGES_IN_HOURS.map(String), `Choose from ${RANGES_IN_HOURS.join(', ')}.`).default('1'),
})

export function serviceRoutes(context: ConsoleContext): FastifyPluginAsync {
  const { store, now } = context
  return async (routes) => {
    routes.get('/services', async (_request, reply) => {
      const open = groupBy(
        await store.diagnoses.list({ states: ['open'] }, MAX_LISTED),
        ({ environment }) => environment,
      )
      const troubled = new Map([...open].map(([environment, some]) => [environment, some.flatMap(involvedNames)]))
      return sendPage(reply, servicesPage(await namesByEnvironment(context), troubled))
    })
    routes.get<{ Params: { name: string } }>('/services/:name', async ({ params: { name }, query }, reply) => {
      const { hours, environment: given } = checked(ServiceQuery, query)
      const homes = [...(await namesByEnvironment(context))].flatMap(([home, names]) =>
        names.includes(name) ? home : [],
      )
      const incidents = await store.diagnoses.list({ environment: given ?? homes[0], service: name }, SHOWN_INCIDENTS)
      const environment = homes.find((home) => home === (given ?? home)) ?? incidents[0]?.environment
      if (environment === undefined) throw new NotFound(`Faultline has seen no service or node called "${name}"`)
      const toMs = (await store.windows.latestEndMs(environment)) ?? now()
      const range = { environment, name, fromMs: toMs - Number(hours) * HOUR_MS, toMs }
      const listed = await withVerdicts(store, incidents)
      return sendUnlessSame(reply, [range, listed], async () =>
        servicePage(range, await readService(store, range), listed),
      )
    })
  }
}
