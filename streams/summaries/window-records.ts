import { unique } from '../../analysis/collections.js'
import type { SummaryRows } from '../../schemas/summary.js'
import type {
  DependencyRecord,
  EventRecord,
  MetricRecord,
  SpanRecord,
  TelemetryRecord,
} from '../../schemas/telemetry.js'
import { logRows, type TemplatedLog, templated } from './log-rows.js'
import { metricRows } from './metric-rows.js'
import { emptyCall, traceRows } from './trace-rows.js'
import { traceTrees } from './trace-tree.js'

/** The records of one environment and window. They are folded only when it closes, so their order never matters. */
export class WindowRecords {
  size = 0
  dropped = 0
  private readonly spans: SpanRecord[] = []
  private readonly logs: TemplatedLog[] = []
  private readonly metrics: MetricRecord[] = []
  private readonly events: EventRecord[] = []
  private readonly dependencies: DependencyRecord[] = []

  add(record: TelemetryRecord): void {
    this.size++
    if (record.signal === 'span') this.spans.push(record)
    else if (record.signal === 'log') this.logs.push(templated(record))
    else if (record.signal === 'metric') this.metrics.push(record)
    else if (record.signal === 'event') this.events.push(record)
    else this.dependencies.push(record)
  }

  /** The rows for the records up to `untilUs`, with `earlier` windows' spans and lines to complete its traces. */
  rows(
    earlier: readonly WindowRecords[],
    bounds: { linkFromUs: number; fromUs: number; untilUs: number },
  ): SummaryRows {
    const current = <Item extends TelemetryRecord>(records: Item[]): Item[] =>
      records.filter((record) => record.timeUs <= bounds.untilUs)
    const [spans, logs, metrics] = [current(this.spans), current(this.logs), current(this.metrics)]
    const traceIds = new Set(spans.map((span) => span.traceId))
    const linked = (record: SpanRecord | TemplatedLog): boolean =>
      record.timeUs >= bounds.linkFromUs && traceIds.has(record.traceId)
    const traces = traceTrees(
      earlier.flatMap((window) => window.spans.filter(linked)).concat(spans),
      earlier.flatMap((window) => window.logs.filter(linked)).concat(logs),
    )
    const { operations, calls, paths, sequences } = traceRows(traces, bounds.fromUs)
    const declared = current(this.dependencies).map(({ resource, callee }) => emptyCall(resource, callee, ''))
    const resources = unique([spans, logs, metrics].flatMap((records) => unique(records.map((r) => r.resource))))
    return {
      placements: resources.map(({ service, instance, node, version }) => ({ service, instance, node, version })),
      metrics: metricRows(metrics),
      operations,
      calls: calls.concat(declared),
      paths,
      logs: logRows(logs),
      sequences,
      events: current(this.events).map(({ resource: { service, instance, node }, kind, text, timeUs }) => {
        return { service, instance, node, kind, text, timeUs }
      }),
    }
  }
}
