import { z } from 'zod'
import type { Sources } from '../schemas/config/sources.js'
import type { TimeRange } from '../schemas/exact-time.js'
import { JsonServer, type ServerOptions } from './http.js'
import { type FoundTrace, lookUp, type TraceSearch, type TraceStore } from './trace-store.js'

// Tempo leaves out a list that is empty and a number that is 0.
const Values = z.object({ tagValues: z.array(z.object({ value: z.string() })).default([]) })
const Found = z.object({
  traces: z.array(z.object({ traceID: z.string(), durationMs: z.number().default(0) })).default([]),
})

const seconds = ({ fromMs, toMs }: TimeRange): { start: number; end: number } => ({
  start: Math.floor(fromMs / 1000),
  end: Math.ceil(toMs / 1000),
})

export class Tempo implements TraceStore {
  readonly title: string
  private readonly server: JsonServer

  constructor(settings: Sources['tempo'], options: ServerOptions) {
    this.server = new JsonServer('Tempo', settings, options)
    this.title = this.server.title
  }

  async services(range: TimeRange): Promise<string[]> {
    const { tagValues } = await this.server.get(
      '/api/v2/search/tag/resource.service.name/values',
      seconds(range),
      Values,
    )
    return tagValues.map(({ value }) => value)
  }

  async search(search: TraceSearch): Promise<FoundTrace[]> {
    const { service, limit, failed } = search
    const q = `{ resource.service.name = ${JSON.stringify(service)}${failed ? ' && status = error' : ''} }`
    const { traces } = await this.server.get('/api/search', { q, ...seconds(search), limit }, Found)
    // A search leaves out an id's leading zeros.
    return traces.map(({ traceID, durationMs }) => ({
      traceId: traceID.padStart(32, '0'),
      durationUs: durationMs * 1000,
    }))
  }

  trace(traceId: string): Promise<unknown> {
    return lookUp(traceId, (path) => this.server.get(path, {}, z.looseObject({})))
  }
}
