import { keyOf } from '../../analysis/summaries/merge.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'

/** Records with one key must meet in one summarizer: the spans and logs of a trace, or the points of a series. */
export function partitionKey(record: TelemetryRecord): string {
  if ((record.signal === 'span' || record.signal === 'log') && record.traceId) return record.traceId
  const { service, instance, node } = record.resource
  return record.signal === 'metric'
    ? keyOf(service, instance, node, record.name, record.labels)
    : keyOf(service, instance)
}
