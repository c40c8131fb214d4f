import { z } from 'zod'
import type { Sources } from '../schemas/config/sources.js'
import type { TimeRange } from '../schemas/exact-time.js'
import { JsonServer, type ServerOptions, SourceError } from './http.js'
import { matches, selector } from './selector.js'

/** Points are many, so zod checks only that they are lists. */
const points = <Value>() =>
  z.custom<[seconds: number, value: Value][]>((value) => Array.isArray(value) && value.every(Array.isArray)).default([])
const Series = z.object({
  metric: z.record(z.string(), z.string()),
  values: points<string>(),
  histograms: points<{ count: string; sum: string }>(),
})
export type PrometheusSeries = z.infer<typeof Series>

const Matrix = z.object({ data: z.object({ result: z.array(Series) }), warnings: z.array(z.string()).default([]) })
const Names = z.object({ status: z.literal('success'), data: z.array(z.string()).nullish() })
const Metadata = z.object({ data: z.record(z.string(), z.array(z.object({ type: z.string() }))) })

/** The HTTP API of Prometheus, which Thanos, Mimir and VictoriaMetrics have too. */
export class Prometheus {
  readonly title: string
  private readonly server: JsonServer

  constructor(
    private readonly settings: Sources['prometheus'],
    options: ServerOptions,
  ) {
    this.server = new JsonServer('Prometheus', settings, options)
    this.title = this.server.title
  }

  /** The metrics that have a series with these matchers. */
  async names(matchers: readonly string[], { fromMs, toMs }: TimeRange): Promise<string[]> {
    const { labels } = this.settings
    // A selector needs one matcher that an absent label cannot meet.
    const match = selector(matchers.length > 0 ? matchers : [matches('__name__', '.+')], labels)
    const isNarrowed = matchers.length + Object.keys(labels).length > 0
    const query = { start: fromMs / 1000, end: toMs / 1000, ...(isNarrowed && { 'match[]': match }) }
    return (await this.server.get('/api/v1/label/__name__/values', query, Names)).data ?? []
  }

  /** Each family's declared type. Not every server keeps them. */
  async types(): Promise<Map<string, string>> {
    try {
      const { data } = await this.server.get('/api/v1/metadata', { limit_per_metric: 1 }, Metadata)
      return new Map(Object.entries(data).map(([family, [first]]) => [family, first?.type ?? 'unknown']))
    } catch (error) {
      if (error instanceof SourceError && error.status) return new Map()
      throw error
    }
  }

  /** The samples as they were scraped, or with `stepMs` the latest one at each step. A warning means a partial answer. */
  async samples(
    matchers: readonly string[],
    { fromMs, toMs }: TimeRange,
    stepMs?: number,
  ): Promise<{ series: PrometheusSeries[]; warnings: string[] }> {
    const query = selector(matchers, this.settings.labels)
    const [start, end] = [fromMs / 1000, toMs / 1000]
    const { data, warnings } = await (stepMs
      ? this.server.get('/api/v1/query_range', { query, start, end, step: stepMs / 1000 }, Matrix)
      : this.server.get('/api/v1/query', { query: `${query}[${Math.ceil(end - start)}s]`, time: end }, Matrix))
    return { series: data.result, warnings }
  }
}
