import { best, unique } from '../../analysis/collections.js'
import { resourceOf } from '../../schemas/resource.js'
import type { Reading } from '../../schemas/series.js'
import type { ExampleTrace } from '../../schemas/summary.js'
import { NO_DETAIL, type SpanRecord } from '../../schemas/telemetry.js'
import type { ToolContext } from './tool.js'

const MAX_WINDOWS = 12

/** `selfUs` is given where some of its children may have been left out. */
export type Span = SpanRecord & { selfUs?: number }

export function spansOf({ traceId, spans }: ExampleTrace): Span[] {
  return spans.map(({ parent, service, namespace, instance, endUs, status, error, statement, ...rest }, index) => ({
    ...{ signal: 'span', kind: 'unknown', traceId, timeUs: endUs, ...rest },
    ...{ spanId: `${index}`, parentSpanId: parent < 0 ? '' : `${parent}` },
    resource: resourceOf({ service, namespace, instance }),
    detail: { ...NO_DETAIL, status, error, statement },
  }))
}

/** The example traces that the store kept in the windows of these readings. */
export async function keptTraces({ store, scope }: ToolContext, readings: readonly Reading[]): Promise<ExampleTrace[]> {
  const traces: ExampleTrace[] = []
  for (const endMs of unique(readings.map((reading) => reading.endMs)).slice(0, MAX_WINDOWS)) {
    const [window] = await store.windows.between(scope.environment, endMs - 1, endMs)
    traces.push(...(window?.traces ?? []))
  }
  return traces
}

/** One in which the service failed or was called and failed, or else the one in which it took longest. */
export function traceThrough(name: string, traces: readonly ExampleTrace[]): ExampleTrace | undefined {
  const own = traces.flatMap((trace) =>
    trace.spans.filter(({ service, peer }) => service === name || peer === name).map((span) => ({ trace, span })),
  )
  return (own.find(({ span }) => span.failed) ?? best(own, ({ span }) => span.durationUs))?.trace
}
