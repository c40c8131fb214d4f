import type { MetricRecord } from '../../../schemas/telemetry.js'
import { kindByName } from '../meaning/prometheus.js'
import type { MetricType, WriteRequest } from './write-request.js'

const MAX_FAMILIES = 50_000
const MAX_NAME_LENGTH = 300
const PART = /^(.+)_(sum|count|bucket|created)$/
const COUNT_OF_A_MEASURE = /_(seconds|milliseconds|bytes)_count$/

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

  /** Undefined for a series that only says when its histogram was created. */
  kindOf(name: string): MetricRecord['kind'] | undefined {
    const declared = this.types.get(name)
    if (declared === 'counter') return 'cumulative'
    if (declared === 'gauge') return 'gauge'
    const [, family = '', part] = PART.exec(name) ?? []
    const type = this.types.get(family)
    if (type === 'histogram' || type === 'summary' || (COUNT_OF_A_MEASURE.test(name) && !name.includes(':'))) {
      return part === 'created' ? undefined : 'cumulative'
    }
    return kindByName(name)
  }

  private remember(family: string, type: MetricType): void {
    if (!family || family.length > MAX_NAME_LENGTH) return
    if (this.types.size >= MAX_FAMILIES && !this.types.has(family)) this.types.clear()
    this.types.set(family, type)
  }
}
