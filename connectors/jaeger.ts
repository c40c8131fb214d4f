import { z } from 'zod'
import type { Sources } from '../schemas/config/sources.js'
import { JsonServer, type ServerOptions } from './http.js'
import { type FoundTrace, lookUp, type TraceSearch, type TraceStore } from './trace-store.js'

const Trace = z.looseObject({ traceID: z.string(), spans: z.array(z.looseObject({ duration: z.number() })) })
const Traces = z.object({ data: z.array(Trace).nullable() })
const Services = z.object({ data: z.array(z.string()).nullable() })
/** Jaeger traces its own queries under these names. */
const OWN_SERVICE = /^jaeger(-query|-all-in-one)?$/

/** The HTTP API that Jaeger's own pages and Grafana use. */
export class Jaeger implements TraceStore {
  readonly title: string
  private readonly server: JsonServer

  constructor(settings: Sources['jaeger'], options: ServerOptions) {
    this.server = new JsonServer('Jaeger', settings, options)
    this.title = this.server.title
  }

  async services(): Promise<string[]> {
    const { data } = await this.server.get('/api/services', {}, Services)
    return (data ?? []).filter((service) => !OWN_SERVICE.test(service))
  }

  async search({ service, fromMs, toMs, limit, failed }: TraceSearch): Promise<FoundTrace[]> {
    const range = { start: Math.round(fromMs * 1000), end: Math.round(toMs * 1000) }
    const query = { service, ...range, limit, ...(failed && { tags: '{"error":"true"}' }) }
    const { data } = await this.server.get('/api/traces', query, Traces)
    return (data ?? []).map((document) => ({
      traceId: document.traceID,
      durationUs: document.spans.reduce((longest, { duration }) => Math.max(longest, duration), 0),
      document,
    }))
  }

  trace(traceId: string): Promise<unknown> {
    return lookUp(traceId, async (path) => (await this.server.get(path, {}, Traces)).data?.[0])
  }
}
