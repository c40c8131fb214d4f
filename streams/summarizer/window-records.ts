import { emptyCall } from '../../analysis/summaries/empty-rows.js'
import { countRequestsOnce } from '../../analysis/summaries/merge.js'
import type { ExampleTrace, SummaryRows } from '../../schemas/summary.js'
import type { DependencyRecord, EventRecord, Resource, TelemetryRecord } from '../../schemas/telemetry.js'
import { ROW_BYTES, SpanTable } from '../spans/span-table.js'
import { TracePicker } from './example-traces.js'
import { LogFolder } from './log-rows.js'
import { MetricFolder } from './metric-rows.js'
import { traceRows } from './trace-rows.js'
import { type Bounds, tracesOf } from './window-traces.js'

/** A site, and the rows that it becomes. */
const SITE_BYTES = 600
const ROW_OBJECT_BYTES = 400

/** The records of one environment and window. Their order never matters. */
export class WindowRecords {
  readonly spans = new SpanTable()
  readonly logs = new LogFolder()
  private metrics = new MetricFolder()
  private readonly events: EventRecord[] = []
  private readonly dependencies: DependencyRecord[] = []

  /** Gives about how much memory it now takes, which is none for a line that is only counted. */
  add(record: TelemetryRecord): number {
    if (record.signal === 'span') {
      const { length, sites } = this.spans
      const known = sites.length
      this.spans.add(record)
      return (this.spans.length - length) * ROW_BYTES + (sites.length - known) * SITE_BYTES
    }
    if (record.signal === 'event') this.events.push(record)
    if (record.signal === 'dependency') this.dependencies.push(record)
    if (record.signal === 'event' || record.signal === 'dependency')
      return ROW_OBJECT_BYTES + ('text' in record ? record.text.length : 0)
    return record.signal === 'log' ? this.logs.add(record) : this.metrics.add(record)
  }

  addRow(from: SpanTable, row: number): number {
    const known = this.spans.sites.length
    this.spans.copy(from, row)
    return this.spans.sites.length > known ? ROW_BYTES + SITE_BYTES : ROW_BYTES
  }

  keepOnlyTraced(): void {
    this.metrics = new MetricFolder()
    this.events.length = 0
    this.dependencies.length = 0
  }

  /** Its rows so far, with `related` windows' spans and lines to complete its traces. */
  rows(
    environment: string,
    related: readonly WindowRecords[],
    bounds: Bounds,
  ): SummaryRows & { traces: ExampleTrace[] } {
    const picker = new TracePicker(environment, bounds.fromUs)
    const { operations, calls, sequences } = countRequestsOnce(
      traceRows(picker.watch(tracesOf(this, related, bounds)), environment, bounds.fromUs),
    )
    const declared = this.dependencies.map(({ resource, callee }) => emptyCall(resource, callee))
    const resources = new Set([
      ...this.spanResources(bounds.untilUs),
      ...this.logs.resources,
      ...this.metrics.resources,
    ])
    return {
      placements: [...resources].map(({ environment: _, ...placement }) => placement),
      metrics: this.metrics.rows(),
      operations,
      calls: calls.concat(declared),
      logs: this.logs.rows(),
      sequences,
      traces: picker.picked(),
      events: this.events.map(({ resource: { service, namespace, cluster, instance, node }, kind, text, timeUs }) => {
        return { service, namespace, cluster, instance, node, kind, text, timeUs }
      }),
    }
  }

  private spanResources(untilUs: number): Resource[] {
    const { spans } = this
    const isUsed = new Uint8Array(spans.resources.length)
    for (let row = 0; row < spans.length; row++) if (spans.endUs(row) <= untilUs) isUsed[spans.sender(row)] = 1
    return spans.resources.filter((_, number) => isUsed[number])
  }
}
