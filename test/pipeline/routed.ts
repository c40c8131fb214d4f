import type { TelemetryRecord } from '../../schemas/telemetry.js'
import type { SourcePosition } from '../../schemas/topics.js'
import type { TopicPartition } from '../../streams/pipeline/stage.js'
import { route, routeSpans } from '../../streams/router/route.js'
import { SpanTable } from '../../streams/spans/span-table.js'

/** What a router writes for two messages: the spans, just before `source`, and then the other records. */
export function routeAll(records: TelemetryRecord[], source: SourcePosition, targets: TopicPartition[]) {
  const spans = new SpanTable()
  for (const record of records) if (record.signal === 'span') spans.add(record)
  spans.attribute(0, 0)
  const others = records.filter((record) => record.signal !== 'span')
  return [
    ...routeSpans(spans, { ...source, offset: source.offset - 1 }, targets).messages,
    ...route(others, source, targets).messages,
  ]
}
