import { JsonTraceSerializer, ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer'
import { resourceFromAttributes } from '@opentelemetry/resources'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { redactor } from '../../analysis/redaction/redact.js'
import { MAX_FAILURES, mergeFailures, mergeSummaries } from '../../analysis/summaries/merge.js'
import { withoutLiterals } from '../../streams/ingest/meaning/statement.js'
import { decodeOtlp } from '../../streams/ingest/otlp/decode.js'
import { partitionKeyOfRow } from '../../streams/router/partition-key.js'
import { SpanTable } from '../../streams/spans/span-table.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { config, START_S, windowsOf } from './windows.js'

const [SERVER, CLIENT, PRODUCER, CONSUMER] = [1, 2, 3, 4]
const ERROR = { code: 2 }
const context = (trace: number, id: number) => ({
  traceId: trace.toString(16).padStart(32, '0'),
  spanId: id.toString(16).padStart(16, '0'),
  traceFlags: 1,
})
const thrown = (type: string, message: string) => [
  { name: 'exception', time: [START_S, 0], attributes: { 'exception.type': type, 'exception.message': message } },
]

function span(
  service: string,
  kind: number,
  id: number,
  { trace = 1, parent = 0, seconds = 1, state = '', ...more } = {},
) {
  return {
    name: 'work',
    kind,
    resource: resourceFromAttributes({ 'service.name': service, 'k8s.namespace.name': 'shop', team: 'core' }),
    spanContext: () => ({ ...context(trace, id), traceState: { serialize: () => state } }),
    parentSpanContext: parent ? context(trace, parent) : undefined,
    instrumentationScope: { name: 'test' },
    startTime: [START_S, 0],
    endTime: [START_S + seconds, 0],
    status: { code: 0 },
    attributes: {},
    events: [],
    links: [],
    ...more,
  }
}

describe.each([
  ['protobuf', ProtobufTraceSerializer],
  ['JSON', JsonTraceSerializer],
])("the SDK's %s", (_, serializer) => {
  const recordsOf = (...spans) => decodeOtlp('traces', serializer.serializeRequest(spans)).records.map(redactor(config))
  const windowOf = (...spans) => windowsOf(recordsOf(...spans))[0]

  test.each([
    [{ 'http.response.status_code': 404 }, 404, 0],
    [{ 'rpc.grpc.status_code': 16, 'http.status_code': 200 }, 401, 0],
    [{ 'rpc.response.status_code': 'UNAVAILABLE' }, 503, 1],
    [{}, 0, 1],
  ])('a client marked as failed with %j has status %i and %i errors', (attributes, status, errors) => {
    const { calls, placements } = windowOf(
      span('web', CLIENT, 2, {
        parent: 1,
        status: ERROR,
        attributes: { ...attributes, 'url.full': 'http://cart.shop.svc:80/a' },
      }),
      span('cart', SERVER, 3, { parent: 2 }),
    )
    expect(calls).toMatchObject([
      { callee: 'cart', calleeNamespace: 'shop', address: 'cart.shop.svc', errors, failures: [{ status, count: 1 }] },
    ])
    expect(placements[0]).toMatchObject({ namespace: 'shop', team: 'core' })
  })

  test("a call has the callee's exception where the client has none, redacted", () => {
    const events = thrown('psycopg2.OperationalError', 'login 17 failed\n password=hunter22')
    const { calls } = windowOf(
      span('web', CLIENT, 2, {
        parent: 1,
        status: ERROR,
        attributes: { 'http.status_code': 500, 'error.type': '500' },
      }),
      span('cart', SERVER, 3, { parent: 2, status: ERROR, events }),
    )
    expect(calls[0].failures).toMatchObject([
      {
        status: 500,
        template: 'psycopg2.OperationalError: login failed',
        sample: 'psycopg2.OperationalError: login 17 failed password=<secret>',
      },
    ])
  })

  test('a sampled span stands for those that were not kept', () => {
    const spans = [span('web', SERVER, 1, { state: 'ot=th:e666', status: ERROR }), span('web', SERVER, 2, { trace: 2 })]
    expect(windowOf(...spans).operations).toMatchObject([{ errors: 1, errorWeight: 10, weight: 11 }])
  })

  test.each([
    ['orders-db.shop.svc', 'orders-db.shop.svc'],
    ['localhost', 'postgresql'],
    ['', 'postgresql'],
  ])('a database at %j is called %s', (host, callee) => {
    const query = (id: number, seconds: number, statement: string) =>
      span('web', CLIENT, id, {
        parent: 1,
        seconds,
        name: 'SELECT shop',
        attributes: { 'db.system': 'postgresql', 'net.peer.name': host, 'db.statement': statement },
      })
    expect(windowOf(query(2, 1, 'SELECT 1'), query(3, 5, "SELECT * FROM t WHERE a = 'x'")).calls).toMatchObject([
      { callee, system: 'postgresql', operation: 'SELECT shop', statement: 'SELECT * FROM t WHERE a = ?' },
    ])
  })

  const queue = { 'messaging.system': 'kafka', 'messaging.destination.name': 'orders-7' }

  test.each([
    ['is its child', { parent: 1 }],
    ['is its child and links to it', { parent: 1, links: [{ context: context(1, 1) }] }],
    ['links to it from another trace', { trace: 9, links: [{ context: context(1, 1) }] }],
  ])('a producer does not wait for a consumer that %s, whatever the partitions', (_, tie) => {
    const table = new SpanTable()
    const spans = [
      span('web', PRODUCER, 1, { attributes: queue }),
      span('mail', CONSUMER, 2, { ...tie, seconds: 9, attributes: queue }),
    ]
    for (const record of recordsOf(...spans)) table.add(record)
    const summarizers = Array.from({ length: 7 }, () => new Summarizer({ windowMs: 60_000, limits: config.limits }))
    for (let row = 0; row < table.length; row++)
      summarizers[partitionKeyOfRow(table, row) % 7].addRow(table, row, false)
    const window = mergeSummaries(summarizers.flatMap((each) => each.closeThrough((START_S + 60) * 1000)))
    expect(window).toEqual(windowOf(...spans))
    expect(window.calls).toMatchObject([
      { callee: 'kafka', async: false, slowestUs: 1e6 },
      { service: 'web', callee: 'mail', async: true, weight: 1 },
    ])
    expect(window.operations).toMatchObject([
      { service: 'mail', kind: 'consumer', queue: 'orders-*', weight: 1 },
      { service: 'web', kind: 'producer', queue: 'orders-*' },
    ])
  })
})

test('which failures are kept does not depend on how they were shared out', () => {
  const failure = fc
    .tuple(fc.constantFrom(0, 404, 500), fc.nat(9), fc.nat(9))
    .map(([status, template, id]) => ({ status, template: `${template}`, sample: `${id}`, count: 1, traceId: `${id}` }))
  const property = fc.property(fc.array(fc.array(failure, { size: 'medium' })), (shares) => {
    const whole = mergeFailures(shares.flat().reverse())
    expect(mergeFailures(shares.flatMap(mergeFailures))).toEqual(whole)
    expect(whole.length).toBeLessThanOrEqual(MAX_FAILURES)
  })
  fc.assert(property, { seed: 1 })
})

test.each([
  [
    'postgresql',
    `SELECT "a" FROM t2 WHERE b IN (1, 2.5, 'it''s') AND c = $1 /* id */`,
    'SELECT "a" FROM t2 WHERE b IN (?) AND c = $1',
  ],
  ['mysql', 'UPDATE t SET a = "Ann", b = \'cut off', 'UPDATE t SET a = ?, b = ?'],
  ['mongodb', '{"find":"users","limit":5}', '{"find":?,"limit":?}'],
  ['redis', 'SET session:ann secret', 'SET'],
])('a statement of %s loses its literals', (system, statement, expected) => {
  expect(withoutLiterals(statement, system)).toBe(expected)
})
