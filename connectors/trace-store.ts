import type { TimeRange } from '../schemas/exact-time.js'
import { SourceError } from './http.js'

export interface TraceSearch extends TimeRange {
  service: string
  limit: number
  /** Only traces in which a span of the service failed. */
  failed?: boolean
}

export interface FoundTrace {
  traceId: string
  durationUs: number
  /** Its spans, as `trace` gives them, where the search gives those too. */
  document?: unknown
}

/** What Jaeger and Tempo both answer. A document is JSON that the importers read. */
export interface TraceStore {
  title: string
  services(range: TimeRange): Promise<string[]>
  search(search: TraceSearch): Promise<FoundTrace[]>
  /** Undefined if the store does not have it. */
  trace(traceId: string): Promise<unknown>
}

/** The id goes into a path, so nothing but hex is asked for. */
export async function lookUp(traceId: string, get: (path: string) => Promise<unknown>): Promise<unknown> {
  if (!/^[0-9a-f]{1,32}$/i.test(traceId)) return undefined
  try {
    return await get(`/api/traces/${traceId.toLowerCase()}`)
  } catch (error) {
    if (error instanceof SourceError && error.status === 404) return undefined
    throw error
  }
}
