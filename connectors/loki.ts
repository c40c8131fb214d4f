import { z } from 'zod'
import type { Sources } from '../schemas/config/sources.js'
import type { TimeRange } from '../schemas/exact-time.js'
import { JsonServer, type ServerOptions } from './http.js'
import { selector } from './selector.js'

/** Loki's own default for max_entries_limit_per_query. */
export const MAX_PAGE_LINES = 5000

const Stream = z.object({
  stream: z.record(z.string(), z.string()),
  values: z.array(z.tuple([z.string().regex(/^\d+$/), z.string()], z.unknown())),
})
export type LokiStream = z.infer<typeof Stream>

const Streams = z.object({ data: z.object({ result: z.array(Stream) }) })
const Names = z.object({ status: z.literal('success'), data: z.array(z.string()).nullish() })

export interface LineQuery {
  matchers: readonly string[]
  /** Regular expressions, which a line must all match in any letter case. */
  patterns: readonly string[]
  /** The start is included, and the end is not. */
  fromNs: bigint
  toNs: bigint
  limit: number
  direction: 'forward' | 'backward'
}

export const nanoseconds = (timeMs: number): bigint => BigInt(Math.round(timeMs)) * 1_000_000n

export class Loki {
  readonly title: string
  private readonly server: JsonServer

  constructor(
    private readonly settings: Sources['loki'],
    options: ServerOptions,
  ) {
    this.server = new JsonServer('Loki', settings, options)
    this.title = this.server.title
  }

  async labels({ fromMs, toMs }: TimeRange): Promise<string[]> {
    const range = { start: `${nanoseconds(fromMs)}`, end: `${nanoseconds(toMs)}` }
    return (await this.server.get('/loki/api/v1/labels', range, Names)).data ?? []
  }

  async lines({ matchers, patterns, fromNs, toNs, limit, direction }: LineQuery): Promise<LokiStream[]> {
    const filters = patterns.map((pattern) => ` |~ ${JSON.stringify(`(?i)${pattern}`)}`)
    const query = selector(matchers, this.settings.labels) + filters.join('')
    const range = { start: `${fromNs}`, end: `${toNs}` }
    return (await this.server.get('/loki/api/v1/query_range', { query, ...range, limit, direction }, Streams)).data
      .result
  }
}
