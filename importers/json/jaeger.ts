import { z } from 'zod'
import { isObject } from '../../schemas/json.js'
import {
  type Attributes,
  firstText,
  parseObject,
  resourceFrom,
  textOf,
} from '../../streams/ingest/meaning/attributes.js'
import { MAX_LINKS, type SpanReport, spanKindOf, spanMeaning } from '../../streams/ingest/meaning/spans.js'
import { BrokenRow, type Intake, validRow } from '../intake.js'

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
  references: nested(
    z.array(z.object({ refType: z.string().nullish(), traceID: z.string().nullish(), spanID: z.string() })),
  ),
  startTime: Micros,
  duration: Micros,
  tags: Tags,
  logs: nested(z.array(z.object({ fields: Tags }))),
  processID: z.string().nullish(),
  process: nested(Process),
})

/** Jaeger and Zipkin both mark a failure with the tag `error`; Zipkin's holds the message. */
export function reportInTags(tags: Attributes): SpanReport {
  const error = textOf(tags.get('error'))
  const failed = (tags.has('error') && error.toLowerCase() !== 'false') || tags.get('otel.status_code') === 'ERROR'
  const message = /^(true|false)$/i.test(error) ? '' : error
  return { failed: failed || undefined, message, traceState: textOf(tags.get('w3c.tracestate')) }
}

/** The last exception that a span logged, in OpenTelemetry's fields or OpenTracing's. */
function exceptionInLogs(logs: { fields: Attributes }[]): Attributes | undefined {
  const isError = (fields: Attributes): boolean =>
    fields.has('exception.type') || fields.has('exception.message') || firstText(fields, ['event', 'level']) === 'error'
  const fields = logs.findLast((log) => isError(log.fields))?.fields
  return (
    fields &&
    new Map([
      ['exception.type', firstText(fields, ['exception.type', 'error.kind'])],
      ['exception.message', firstText(fields, ['exception.message', 'error.object', 'error', 'message'])],
    ])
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
  const references = (span.references ?? []).map(({ refType, traceID, spanID }) => ({
    refType,
    traceId: traceID || span.traceID,
    spanId: spanID,
  }))
  const inTrace = references.filter(({ traceId }) => traceId === span.traceID)
  const kind = spanKindOf(textOf(span.tags.get('span.kind')))
  // Nobody waits for a span that only follows from another.
  const parent = inTrace.find(({ refType }) => refType !== 'FOLLOWS_FROM')
  const links = references
    .filter((reference) => reference !== parent)
    .slice(0, MAX_LINKS)
    .map(({ traceId, spanId }) => ({ traceId, spanId }))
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
    parentSpanId: (parent?.spanId ?? span.parentSpanID ?? '').replace(/^0+$/, ''),
    operation: span.operationName ?? '',
    kind,
    ...spanMeaning(kind, span.tags, { ...reportInTags(span.tags), exception: exceptionInLogs(span.logs ?? []) }),
    ...(kind === 'consumer' && links.length > 0 && { links }),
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
