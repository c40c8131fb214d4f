import type { MetricRecord } from '../../../schemas/telemetry.js'
import { kindByName } from '../meaning/prometheus.js'
import type { MetricType, WriteRequest } from './write-request.js'

const MAX_FAMILIES = 50_000
const MAX_NAME_LENGTH = 300
const PART = /^(.+)_(sum|count|bucket|created)$/
const COUNT_OF_A_MEASURE = /_(seconds|milliseconds|bytes)_count$/

export type SeriesMeaning =
  | { part: 'whole'; name: string; kind: MetricRecord['kind'] }
  /** Of a classic histogram or a summary, whose name it has. */
  | { part: 'sum' | 'count'; name: string }
  | { part: 'unused' }

/** A sample does not carry its type. This remembers what metadata and sibling series have said of each name. */
export class Families {
  private readonly types = new Map<string, MetricType>()

  learn({ series, metadata }: WriteRequest): void {
    for (const { family, type } of metadata) if (type !== 'unknown') this.remember(family, type)
    for (const { labels } of series) {
      const [, family = '', part] = PART.exec(labels.get('__name__') ?? '') ?? []
      const isTelling = part === 'sum' || (part === 'bucket' && labels.has('le'))
      // A colon marks the result of a recording rule.
      if (isTelling && !family.includes(':') && !this.types.has(family)) this.remember(family, 'histogram')
    }
  }

  meaningOf(name: string): SeriesMeaning {
    const declared = this.types.get(name)
    if (declared === 'counter') return { part: 'whole', name, kind: 'cumulative' }
    if (declared === 'gauge') return { part: 'whole', name, kind: 'gauge' }
    const [, family = '', part] = PART.exec(name) ?? []
    const type = this.types.get(family)
    if (type === 'histogram' || type === 'summary' || (COUNT_OF_A_MEASURE.test(name) && !name.includes(':'))) {
      return part === 'sum' || part === 'count' ? { part, name: family } : { part: 'unused' }
    }
    return { part: 'whole', name, kind: kindByName(name) }
  }

  private remember(family: string, type: MetricType): void {
    if (!family || family.length > MAX_NAME_LENGTH) return
    if (this.types.size >= MAX_FAMILIES && !this.types.has(family)) this.types.clear()
    this.types.set(family, type)
  }
}
