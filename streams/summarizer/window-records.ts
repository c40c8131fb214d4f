import type { SummaryRows } from '../../schemas/summary.js'
import type { DependencyRecord, EventRecord, Resource, TelemetryRecord } from '../../schemas/telemetry.js'
import { SITE, SpanTable } from '../spans/span-table.js'
import { LogFolder } from './log-rows.js'
import { MetricFolder } from './metric-rows.js'
import { emptyCall, traceRows } from './trace-rows.js'
import { type Bounds, tracesOf } from './window-traces.js'

/** The records of one environment and window. Their order never matters. */
export class WindowRecords {
  size = 0
  dropped = 0
  readonly spans = new SpanTable()
  readonly logs = new LogFolder()
  private metrics = new MetricFolder()
  private readonly events: EventRecord[] = []
  private readonly dependencies: DependencyRecord[] = []
  /** Those of the lines and points. */
  private readonly resources = new Set<Resource>()

  add(record: TelemetryRecord): void {
    if (record.signal === 'span') this.spans.add(record)
    else if (record.signal === 'event') this.events.push(record)
    else if (record.signal === 'dependency') this.dependencies.push(record)
    else if (record.signal === 'log' ? this.logs.add(record) : this.metrics.add(record))
      this.resources.add(record.resource)
  }

  /** Once it is closed, only its spans and lines can still matter. */
  keepOnlyTraced(): void {
    this.metrics = new MetricFolder()
  }

  /** Its rows so far, with `related` windows' spans and lines to complete its traces. */
  rows(environment: string, related: readonly WindowRecords[], bounds: Bounds): SummaryRows {
    const { operations, calls, sequences } = traceRows(tracesOf(this, related, bounds), environment, bounds.fromUs)
    const declared = this.dependencies.map(({ resource, callee }) => emptyCall(resource, callee))
    const resources = new Set([...this.spanResources(bounds.untilUs), ...this.resources])
    return {
      placements: [...resources].map(({ environment: _, ...placement }) => placement),
      metrics: this.metrics.rows(),
      operations,
      calls: calls.concat(declared),
      logs: this.logs.rows(),
      sequences,
      events: this.events.map(({ resource: { service, namespace, cluster, instance, node }, kind, text, timeUs }) => {
        return { service, namespace, cluster, instance, node, kind, text, timeUs }
      }),
    }
  }

  private spanResources(untilUs: number): Resource[] {
    const { spans } = this
    const isUsed = new Uint8Array(spans.sites.length)
    for (let row = 0; row < spans.length; row++) if (spans.endUs(row) <= untilUs) isUsed[spans.word(row, SITE)] = 1
    return spans.sites.filter((_, number) => isUsed[number]).map(({ resource }) => resource)
  }
}
