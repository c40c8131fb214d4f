import { z } from 'zod'
import { isObject } from '../../schemas/json.js'
import { type Attributes, parseObject, resourceFrom, textOf } from '../../streams/ingest/meaning/attributes.js'
import { failedByCode, peerOf, spanKindOf } from '../../streams/ingest/meaning/spans.js'
import { BrokenRow, type Intake } from '../intake.js'
import { validRow } from '../validate.js'

export const Micros = z
  .union([z.number(), z.bigint(), z.string().regex(/^\d+$/, 'expected microseconds')], 'expected microseconds')
  .transform((micros) => Math.round(Number(micros)))
  .pipe(z.number().nonnegative())
/** Parquet may hold a nested value as JSON text. */
const nested = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess(
    (value) => (typeof value === 'string' ? parseObject(`{"value":${value}}`)?.value : value),
    schema.nullish(),
  )
const Tags = nested(z.array(z.object({ key: z.string(), value: z.unknown().optional() }))).transform(
  (tags) => new Map(tags?.map(({ key, value }) => [key, value])),
)
const Process = z.object({ serviceName: z.string(), tags: Tags })
const Span = z.object({
  traceID: z.string().min(1),
  spanID: z.string().min(1),
  parentSpanID: z.string().nullish(),
  operationName: z.string().nullish(),
  references: nested(z.array(z.object({ refType: z.string().nullish(), spanID: z.string() }))),
  startTime: Micros,
  duration: Micros,
  tags: Tags,
  processID: z.string().nullish(),
  process: nested(Process),
})

/** Jaeger and Zipkin both mark a failure with the tag `error`; Zipkin's holds the message. */
export function failedByTags(tags: Attributes): boolean {
  return (
    (tags.has('error') && textOf(tags.get('error')).toLowerCase() !== 'false') ||
    tags.get('otel.status_code') === 'ERROR' ||
    failedByCode(tags)
  )
}

export function isJaegerSpan(value: Record<string, unknown>): boolean {
  return 'traceID' in value && 'spanID' in value && 'process' in value
}

export function readJaegerSpan(value: unknown, processes: Record<string, unknown>, intake: Intake): void {
  const span = validRow(Span, value)
  const described = processes[span.processID ?? '']
  const process = span.process ?? (isObject(described) ? validRow(Process, described) : undefined)
  if (!process) throw new BrokenRow('it names no process')
  const parent = span.references?.find(({ refType }) => refType === 'CHILD_OF') ?? span.references?.[0]
  const kind = spanKindOf(textOf(span.tags.get('span.kind')))
  const { tags } = process
  // Jaeger's own clients name the pod `hostname`, or `name` beside a `node_name`.
  const host = textOf(tags.get('hostname') ?? tags.get('name'))
  const older = host.startsWith(process.serviceName)
    ? { 'k8s.pod.name': host, 'host.name': tags.get('node_name') }
    : { 'host.name': tags.get('hostname') }
  intake.add({
    signal: 'span',
    timeUs: span.startTime + span.duration,
    resource: resourceFrom(new Map([...Object.entries(older), ...tags, ['service.name', process.serviceName]])),
    durationUs: span.duration,
    traceId: span.traceID,
    spanId: span.spanID,
    parentSpanId: (parent?.spanID ?? span.parentSpanID ?? '').replace(/^0+$/, ''),
    operation: span.operationName ?? '',
    kind,
    failed: failedByTags(span.tags),
    peer: peerOf(kind, span.tags),
  })
}

/** One trace as the query API and the UI's download give it, or one span as the storage holds it. */
export function readJaeger(value: Record<string, unknown>, intake: Intake): boolean {
  const spans =
    Array.isArray(value.spans) && isObject(value.processes) ? value.spans : isJaegerSpan(value) ? [value] : undefined
  if (!spans) return false
  intake.format = 'Jaeger JSON'
  for (const span of spans)
    intake.item(span, () => readJaegerSpan(span, isObject(value.processes) ? value.processes : {}, intake))
  return true
}
