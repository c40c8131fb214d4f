import { expect, test } from 'vitest'
import { lines, NOON, NOON_S, NOON_US, readFile, readFolder } from './read.js'

const read = async (content: string | object) => (await readFile('p99.json', content)).rows
const series = (metric: object, value: string) => ({
  metric,
  values: [
    [NOON_S, value],
    [NOON_S + 15, 'NaN'],
  ],
})
const answer = (...result: object[]) => ({ status: 'success', data: { result } })

test("Jaeger's traces, of which a bad span costs only itself", async () => {
  const tags = Object.entries({ 'span.kind': 'client', error: true, 'db.system': 'redis' }).map(([key, value]) => ({
    key,
    value,
  }))
  const span = {
    traceID: 't',
    spanID: 'b',
    operationName: 'GET',
    references: [{ refType: 'CHILD_OF', spanID: 'a' }],
    startTime: NOON_US,
    duration: 7,
    tags,
    processID: 'p1',
  }
  const trace = {
    spans: [span, { ...span, startTime: null }],
    processes: { p1: { serviceName: 'cart', tags: [{ key: 'hostname', value: 'cart-0' }] } },
  }
  const { rows, skipped } = await readFile('t.json', { data: [trace] })
  expect(rows).toMatchObject([
    {
      timeUs: NOON_US + 7,
      parentSpanId: 'a',
      kind: 'client',
      failed: true,
      peer: 'redis',
      service: 'cart',
      instance: 'cart-0',
    },
  ])
  expect(skipped.examples).toEqual([
    { place: expect.stringMatching(/item 2$/), reason: 'startTime: expected microseconds' },
  ])
})

test("a Zipkin server span that shares its client's id goes between the client and its own children", async () => {
  const span = (serviceName: string, duration: number, rest: object) => ({
    traceId: 't',
    timestamp: NOON_US,
    duration,
    localEndpoint: { serviceName },
    ...rest,
  })
  const trace = [
    span('web', 9, { id: 'a', kind: 'CLIENT', remoteEndpoint: { serviceName: 'cart' } }),
    span('cart', 8, { id: 'a', kind: 'SERVER', shared: true, tags: { error: '' } }),
    span('cart', 7, { id: 'b', parentId: 'a' }),
  ]
  expect(await read(JSON.stringify([trace]))).toMatchObject([
    { spanId: 'b', parentSpanId: 'a-server' },
    { spanId: 'a-server', parentSpanId: 'a', failed: true },
    { spanId: 'a', parentSpanId: '', peer: 'cart', failed: false },
  ])
})

test("Prometheus's series find their owner and kind, and a histogram's parts are joined", async () => {
  const rows = await read(
    answer(
      series({ __name__: 'cpu_seconds_total', pod: 'db-0', service: 'kubelet' }, '5'),
      series({ __name__: 'node_load1', instance: 'n1:9100', job: 'node' }, '2'),
      series({ service: 'cart' }, '0.3'),
      series({ __name__: 'rpc_count', job: 'api' }, '4'),
      series({ __name__: 'rpc_bucket', job: 'api', le: '0.5' }, '3'),
      series({ __name__: 'rpc_sum', job: 'api' }, '2'),
      series({ __name__: 'traces_service_graph_request_total', client: 'api', server: 'db' }, '9'),
    ),
  )
  expect(rows).toMatchObject([
    { service: 'db', instance: 'db-0', kind: 'cumulative', labels: 'service="kubelet"', timeUs: NOON_US },
    { service: '', node: 'n1', kind: 'gauge' },
    { service: 'cart', name: 'p99', value: 0.3, labels: '' },
    { name: 'rpc_bucket', labels: 'le="0.5"' },
    { service: 'api', name: 'rpc', kind: 'cumulative', value: 2, observations: 4 },
    { name: 'traces_service_graph_request_total', value: 9 },
    { signal: 'dependency', service: 'api', callee: 'db' },
  ])
  await expect(read({ status: 'error', errorType: 'bad_data', error: 'parse error' })).rejects.toThrow(
    /failed query: "parse error"/,
  )
})

test("Loki's streams, newest first, and logcli's lines", async () => {
  const values = [
    [`${NOON_S}000002000`, '\tat a.B'],
    [`${NOON_S}000001000`, '{"level":"error","msg":"boom"}'],
  ]
  expect(await read(answer({ stream: { app: 'cart' }, values }))).toMatchObject([
    { service: 'cart', timeUs: NOON_US + 1, severity: 17, text: 'boom\n\tat a.B' },
  ])
  expect(await read(lines({ labels: { pod: 'db-0', level: 'warn' }, line: 'slow', timestamp: NOON }))).toMatchObject([
    { service: 'db', severity: 13 },
  ])
})

test('Kubernetes events, as a list or as a watch writes them', async () => {
  const event = (reason: string, kind: string, name: string) => ({
    reason,
    message: 'm',
    type: 'Warning',
    eventTime: null,
    lastTimestamp: NOON,
    involvedObject: { kind, name },
  })
  const items = [
    event('BackOff', 'Pod', 'db-0'),
    event('ScalingReplicaSet', 'Deployment', 'cart'),
    event('FailedCreate', 'ReplicaSet', 'api-579f59597d'),
  ]
  const expected = [
    { kind: 'restart', service: 'db', text: 'BackOff: m' },
    { kind: 'scale', service: 'cart' },
    { signal: 'log', severity: 13, service: 'api' },
  ]
  expect(await read({ kind: 'List', items })).toMatchObject(expected)
  expect(await read(lines(...items.map((item) => JSON.stringify(item, null, 2))))).toMatchObject(expected)
})

test('plain objects are the rows of a table, also when a key first appears late', async () => {
  const early = Array.from({ length: 150 }, (_, index) => ({ time: NOON_S + index, service: 'cart', cpu: 1 }))
  const rows = await read(lines(...early, { time: NOON_S + 150, service: 'cart', mem: 7 }))
  expect([rows.length, rows.at(-1)]).toMatchObject([151, { name: 'mem', value: 7 }])
})

test('a graph of entities gives the calls between services', async () => {
  const entities = [
    ['1', 'apm.service', 'web'],
    ['2', 'apm.operation', 'GET'],
    ['3', 'apm.service', 'cart'],
  ].map(([id, type, name]) => ({ id, type, name }))
  const edges = [
    { src: '1', dst: '2', relation: 'contains' },
    { src: '2', dst: '3', relation: 'calls' },
  ]
  const { rows } = await readFolder({ 'topology.json': { entities, edges }, 'web.log': `${NOON} up` })
  expect(rows).toMatchObject([{ service: 'web', callee: 'cart' }, { text: 'up' }])
})

test("Python's bare NaN is no reading, and the word in a text is left alone", async () => {
  const row = (value: string) => `{"time": "${NOON}", "service": "a \\" NaN", "metric": "cpu", "value": ${value}}`
  expect(await read(`[\n${row('NaN')},\n${row('1.5')}\n]`)).toMatchObject([{ service: 'a " NaN', value: 1.5 }])
})

test('JSON with something before it is refused as JSON', async () => {
  await expect(read('Saved from the browser\n{\n"data": []\n}')).rejects.toThrow('does not begin with a JSON object')
})

test("a structured log loses a terminal's colours", async () => {
  const entry = { time: NOON, level: '\x1b[31merror\x1b[0m', msg: '\x1b[32mno stock\x1b[0m' }
  expect(await read(lines(entry))).toMatchObject([{ severity: 17, text: 'no stock' }])
})

test("Serilog's compact lines and Elasticsearch's hits are logs", async () => {
  expect(
    await read(lines({ '@t': NOON, '@mt': 'Order {id} failed', '@l': 'Error', '@x': 'Timeout', id: 3 })),
  ).toMatchObject([{ timeUs: NOON_US, severity: 17, text: 'Order {id} failed: Timeout' }])
  const _source = { '@timestamp': NOON, message: 'boom', log: { level: 'error' }, service: { name: 'cart' } }
  expect(await read({ took: 1, hits: { hits: [{ _id: 'a', _source }] } })).toMatchObject([
    { service: 'cart', severity: 17, text: 'boom' },
  ])
})

test.each<[string, string | object]>([
  [
    'Datadog',
    {
      series: [
        {
          metric: 'cpu',
          scope: 'service:cart',
          pointlist: [
            [NOON_S * 1000, 12.5],
            [NOON_S * 1000 + 1, null],
          ],
        },
      ],
    },
  ],
  ["CloudWatch's get-metric-data", { MetricDataResults: [{ Label: 'cart cpu', Timestamps: [NOON], Values: [12.5] }] }],
  [
    "CloudWatch's get-metric-statistics",
    { Label: 'cpu', Datapoints: [{ Timestamp: NOON, Average: 12.5, Unit: 'Percent' }] },
  ],
  [
    'Google Cloud',
    {
      timeSeries: [
        {
          metric: { type: 'cpu' },
          resource: { labels: { pod_name: 'cart-0' } },
          metricKind: 'GAUGE',
          points: [{ interval: { endTime: NOON }, value: { doubleValue: 12.5 } }],
        },
      ],
    },
  ],
  [
    'Grafana',
    {
      results: {
        A: {
          frames: [
            {
              schema: {
                fields: [
                  { name: 'Time', type: 'time' },
                  { name: 'cpu', type: 'number', labels: { app: 'cart' } },
                ],
              },
              data: { values: [[NOON_S * 1000], [12.5]] },
            },
          ],
        },
      },
    },
  ],
  [
    'InfluxDB',
    {
      results: [
        { series: [{ name: 'cpu', tags: { service: 'cart' }, columns: ['time', 'mean'], values: [[NOON, 12.5]] }] },
      ],
    },
  ],
  ['Graphite', [{ target: 'cpu', datapoints: [[12.5, NOON_S]] }]],
  ["Prometheus's text format", `# TYPE cpu gauge\ncpu{service="cart",} 12.5 ${NOON_S}000\n# EOF\n`],
])('a download from %s gives its readings', async (_, content) => {
  expect((await readFile('cart.json', content)).rows).toMatchObject([
    { timeUs: NOON_US, service: 'cart', name: expect.stringMatching(/^cpu/), value: 12.5, kind: 'gauge', labels: '' },
  ])
})

test("in Prometheus's text format a counter is known by its type, and a scrape with no times is refused", async () => {
  expect(await read(`# TYPE hits counter\nhits 3 ${NOON_S}\n`)).toMatchObject([{ kind: 'cumulative' }])
  await expect(read('# TYPE hits counter\nhits 3\n')).rejects.toThrow("Prometheus's text format, with no times")
})

test("Grafana's download of a trace has OTLP's old names", async () => {
  const spans = [
    {
      traceId: 'ab',
      spanId: 'cd',
      parentSpanId: '0000000000000000',
      startTimeUnixNano: NOON_US * 1000,
      endTimeUnixNano: (NOON_US + 25_000) * 1000,
    },
  ]
  expect(await read({ batches: [{ instrumentationLibrarySpans: [{ spans }] }] })).toMatchObject([
    { durationUs: 25_000, parentSpanId: '' },
  ])
})

test("Zipkin's late fragment joins its span, and a span that never finished is skipped", async () => {
  const span = { traceId: 't', id: 'a', localEndpoint: { serviceName: 'cart' } }
  const { rows, skipped } = await readFile('t.json', [
    { ...span, kind: 'SERVER', timestamp: NOON_US, duration: 9 },
    { ...span, id: 'b', kind: 'CLIENT', timestamp: NOON_US },
    { ...span, tags: { error: 'boom' } },
  ])
  expect(rows).toMatchObject([{ kind: 'server', durationUs: 9, failed: true }])
  expect(skipped.examples).toMatchObject([{ reason: expect.stringContaining('duration is unknown') }])
})

test("Jaeger's FOLLOWS_FROM is a link and no parent", async () => {
  const span = {
    traceID: 't',
    spanID: 'b',
    references: [{ refType: 'FOLLOWS_FROM', spanID: 'a' }],
    startTime: NOON_US,
    duration: 7,
    tags: [{ key: 'span.kind', value: 'consumer' }],
    process: { serviceName: 'cart' },
  }
  expect(await read(span)).toMatchObject([{ parentSpanId: '', links: [{ traceId: 't', spanId: 'a' }] }])
})

test("Loki's trace ids are read from a stream's labels and from an entry's metadata", async () => {
  const values = [
    [`${NOON_US}000`, 'a'],
    [`${NOON_US}001`, 'b', { structuredMetadata: { trace_id: 'own' } }],
  ]
  expect(await read(answer({ stream: { app: 'cart', trace_id: 't' }, values }))).toMatchObject([
    { traceId: 't' },
    { traceId: 'own' },
  ])
})

test('a comment or a code fence around JSON makes no difference', async () => {
  const json = JSON.stringify(answer(series({ job: 'cart' }, '5')))
  expect(await read(lines('// saved', '```json', json, '```'))).toMatchObject([{ signal: 'metric', value: 5 }])
})
