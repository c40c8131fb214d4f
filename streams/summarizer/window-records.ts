import { unique } from '../../analysis/collections.js'
import type { SummaryRows } from '../../schemas/summary.js'
import type { DependencyRecord, EventRecord, MetricRecord, Resource, TelemetryRecord } from '../../schemas/telemetry.js'
import { SITE, SpanTable } from '../spans/span-table.js'
import { logRows, type TemplatedLog, templated } from './log-rows.js'
import { metricRows } from './metric-rows.js'
import { emptyCall, traceRows } from './trace-rows.js'
import { type Bounds, tracesOf } from './window-traces.js'

/** The records of one environment and window. They are folded only when it closes, so their order never matters. */
export class WindowRecords {
  size = 0
  dropped = 0
  readonly spans = new SpanTable()
  readonly logs: TemplatedLog[] = []
  private readonly metrics: MetricRecord[] = []
  private readonly events: EventRecord[] = []
  private readonly dependencies: DependencyRecord[] = []

  add(record: TelemetryRecord): void {
    if (record.signal === 'span') this.spans.add(record)
    else if (record.signal === 'log') this.logs.push(templated(record))
    else if (record.signal === 'metric') this.metrics.push(record)
    else if (record.signal === 'event') this.events.push(record)
    else this.dependencies.push(record)
  }

  /** Once it is closed, only its spans and lines can still matter. */
  keepOnlyTraced(): void {
    this.metrics.length = 0
  }

  /** The rows for the records up to `untilUs`, with `earlier` windows' spans and lines to complete its traces. */
  rows(earlier: readonly WindowRecords[], bounds: Bounds): SummaryRows {
    const current = <Item extends TelemetryRecord>(records: Item[]): Item[] =>
      records.filter((record) => record.timeUs <= bounds.untilUs)
    const [logs, metrics] = [current(this.logs), current(this.metrics)]
    const { operations, calls, sequences } = traceRows(tracesOf(this, earlier, bounds), bounds.fromUs)
    const declared = current(this.dependencies).map(({ resource, callee }) => emptyCall(resource, callee))
    const resources = unique([...this.spanResources(bounds.untilUs), ...[...logs, ...metrics].map((r) => r.resource)])
    return {
      placements: resources.map(({ environment: _, ...placement }) => placement),
      metrics: metricRows(metrics),
      operations,
      calls: calls.concat(declared),
      logs: logRows(logs),
      sequences,
      events: current(this.events).map(
        ({ resource: { service, namespace, cluster, instance, node }, kind, text, timeUs }) => {
          return { service, namespace, cluster, instance, node, kind, text, timeUs }
        },
      ),
    }
  }

  private spanResources(untilUs: number): Resource[] {
    const { spans } = this
    const isUsed = new Uint8Array(spans.sites.length)
    for (let row = 0; row < spans.length; row++) if (spans.endUs(row) <= untilUs) isUsed[spans.word(row, SITE)] = 1
    return spans.sites.filter((_, number) => isUsed[number]).map(({ resource }) => resource)
  }
}
