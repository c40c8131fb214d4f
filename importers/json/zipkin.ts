import { z } from 'zod'
import { isObject } from '../../schemas/json.js'
import { resourceFrom } from '../../streams/ingest/meaning/attributes.js'
import { isCaller, spanKindOf, spanMeaning } from '../../streams/ingest/meaning/spans.js'
import { BrokenRow, type Intake, validRow } from '../intake.js'
import { Micros, reportInTags } from './jaeger.js'

const Endpoint = z.object({ serviceName: z.string().nullish() }).nullish()
const Span = z.object({
  traceId: z.string().min(1),
  id: z.string().min(1),
  parentId: z.string().nullish(),
  name: z.string().nullish(),
  kind: z.string().nullish(),
  timestamp: Micros,
  duration: Micros.nullish(),
  shared: z.boolean().nullish(),
  localEndpoint: Endpoint,
  remoteEndpoint: Endpoint,
  tags: z.record(z.string(), z.unknown()).nullish(),
})

export function isZipkinSpan(value: unknown): boolean {
  return isObject(value) && 'traceId' in value && 'localEndpoint' in value
}

/** A tracer may report a span in parts, such as a late tag. They are joined into the first. */
function joinFragments(values: unknown[]): unknown[] {
  const spans = new Map<unknown, unknown>()
  for (const [index, value] of values.entries()) {
    const part = isObject(value) && isObject(value.localEndpoint) ? value : undefined
    const key = part
      ? JSON.stringify([part.traceId, part.id, part.shared ?? false, Endpoint.safeParse(part.localEndpoint).data])
      : index
    const begun = spans.get(key)
    const isRest = part && isObject(begun) && (part.duration == null || begun.duration == null)
    if (isRest)
      spans.set(key, {
        ...part,
        ...begun,
        duration: begun.duration ?? part.duration,
        tags: { ...Object(begun.tags), ...Object(part.tags) },
      })
    else spans.set(begun === undefined ? key : index, value)
  }
  return [...spans.values()]
}

/** Zipkin's v2 spans. A server's span may share its client's id; it then gets one of its own, under the client's. */
export function readZipkin(parts: unknown[], intake: Intake): void {
  const values = joinFragments(parts)
  intake.format = 'Zipkin JSON'
  const keyOf = (span: z.infer<typeof Span>, id: string): string =>
    `${span.traceId} ${id} ${span.localEndpoint?.serviceName}`
  const sharing = values
    .filter((value) => isObject(value) && value.shared)
    .flatMap((value) => Span.safeParse(value).data ?? [])
  const shared = new Set(sharing.map((span) => keyOf(span, span.id)))
  for (const value of values) {
    intake.item(value, () => {
      const span = validRow(Span, value)
      const tags = new Map(Object.entries(span.tags ?? {}))
      const kind = spanKindOf(span.kind ?? '')
      // A message is sent or received at one moment.
      if (span.duration == null && kind !== 'producer' && kind !== 'consumer')
        throw new BrokenRow('the span never finished, so its duration is unknown')
      const parentId = span.parentId ?? ''
      const meaning = spanMeaning(kind, tags, reportInTags(tags))
      intake.add({
        signal: 'span',
        timeUs: span.timestamp + (span.duration ?? 0),
        resource: resourceFrom(new Map([...tags, ['service.name', span.localEndpoint?.serviceName]])),
        durationUs: span.duration ?? 0,
        traceId: span.traceId,
        spanId: span.shared ? `${span.id}-server` : span.id,
        parentSpanId: span.shared ? span.id : shared.has(keyOf(span, parentId)) ? `${parentId}-server` : parentId,
        operation: span.name ?? '',
        kind,
        ...meaning,
        peer: (isCaller(kind) && span.remoteEndpoint?.serviceName) || meaning.peer,
      })
    })
  }
}
