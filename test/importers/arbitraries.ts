import fc from 'fast-check'
import { spellLabels } from '../../schemas/labels.js'
import { EventKind, MetricKind, NO_DETAIL, SpanRecord, type TelemetryRecord } from '../../schemas/telemetry.js'

const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('', 'unknown_service', 'cart-579f59597d-wc2lz'))
const name = text.filter(Boolean)
const hex = (length: number) =>
  fc.string({ unit: fc.constantFrom(...'0123456789abcdef'), minLength: length, maxLength: length })
const id = fc.oneof(hex(16), hex(32), name, fc.constantFrom('0'.repeat(16), '0'.repeat(32), 'ABCDEF0123456789'))
const optionalId = fc.oneof(id, fc.constant(''))
const number = fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.nat())
const labels = fc.oneof(
  text,
  fc
    .array(fc.tuple(fc.oneof(text, fc.constantFrom('pod', 'client', 'server', 'faultline.labels')), text))
    .map(spellLabels),
)
const record = (signal: string, fields: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(
    {
      signal: fc.constant(signal),
      timeUs: fc.integer({ min: 1, max: Number.MAX_SAFE_INTEGER }),
      resource: fc.record(
        {
          environment: name,
          service: text,
          instance: text,
          node: text,
          version: text,
          namespace: text,
          cluster: text,
          team: text,
        },
        { noNullPrototype: true },
      ),
      ...fields,
    },
    { noNullPrototype: true },
  )

/** Any record that the schema allows. */
export const anyRecord = fc.oneof(
  record('span', {
    durationUs: fc.maxSafeNat(),
    traceId: id,
    spanId: id,
    parentSpanId: optionalId,
    operation: text,
    kind: fc.constantFrom(...SpanRecord.shape.kind.options),
    failed: fc.boolean(),
    peer: text,
  }),
  record('span', {
    durationUs: fc.nat(),
    traceId: id,
    spanId: id,
    parentSpanId: optionalId,
    operation: text,
    kind: fc.constant('consumer'),
    failed: fc.boolean(),
    peer: text,
    detail: fc.tuple(fc.nat(599), text).map(([status, error]) => ({ ...NO_DETAIL, status, error, weight: 2.5 })),
    links: fc.array(fc.record({ traceId: id, spanId: id }, { noNullPrototype: true }), { maxLength: 2 }),
  }),
  record('metric', {
    timeUs: fc.integer({ min: 10 }),
    name,
    unit: text,
    labels,
    kind: fc.constant('delta'),
    value: number,
    observations: fc.nat(),
    buckets: fc.constant({ bounds: [0.5, 1], counts: [0, 3, 1] }),
    startUs: fc.integer({ min: 1, max: 9 }),
  }),
  record('log', { severity: fc.nat(24), text, traceId: optionalId, spanId: optionalId }),
  record('metric', {
    name: fc.oneof(name, fc.constantFrom('faultline.dependency', 'traces_service_graph_request_total')),
    unit: text,
    labels,
    kind: fc.constantFrom(...MetricKind.options),
    value: number,
    observations: fc.option(number),
  }),
  record('event', { kind: fc.constantFrom(...EventKind.options), text }),
  record('dependency', { callee: name }),
) as fc.Arbitrary<TelemetryRecord>
