import { utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { folderOf, lines, NOON, NOON_S, NOON_US, readFile, readPaths } from './read.js'

const log = async (...rows: (string | object)[]) => (await readFile('cart-579f59597d-wc2lz.log', lines(...rows))).rows
const texts = async (...rows: (string | object)[]) => (await log(...rows)).map(({ text }) => text)

test.each([
  [`${NOON} ERROR boom`, { text: 'ERROR boom', severity: 17, service: 'cart', instance: 'cart-579f59597d-wc2lz' }],
  ['[2024-03-14 12:00:00,000] boom, again', { text: 'boom, again' }],
  ['\x1b[31mERROR\x1b[0m 2024/03/14 12:00:00 boom', { text: 'ERROR boom' }],
  ['10.0.0.1 - - [14/Mar/2024:13:00:00 +0100] "-" 400', { text: '<ip> - - "-" 400' }],
  [`${NOON} stderr F boom`, { text: 'boom' }],
  [`[pod/db-0/main] ${NOON} {"level":"warn","msg":"slow"}`, { text: 'slow', severity: 13, service: 'db' }],
  [`api-1  | ${NOON} boom`, { text: 'boom', service: 'api' }],
  [`ts=${NOON} level=error app=db msg="no \\"x\\"" err=eof`, { text: 'no "x": eof', severity: 17, service: 'db' }],
  [
    { time: NOON_S * 1000, level: 50, pid: 1, msg: 'slow', duration: 3, trace_id: 't', span_id: 's' },
    { signal: 'log', severity: 17, traceId: 't' },
  ],
  [
    { '@timestamp': NOON, log: { level: 'info' }, service: { name: 'db' }, message: 'up' },
    { text: 'up', severity: 9, service: 'db' },
  ],
  [
    { log: 'boom\n', stream: 'stderr', time: NOON },
    { text: 'boom', service: 'cart' },
  ],
])('reads the line %j', async (line, expected) => {
  expect(await log(line)).toMatchObject([{ timeUs: NOON_US, ...expected }])
})

test('a stack trace stays with its line, whether or not each frame has a timestamp', async () => {
  const java = ['ERROR boom', 'java.lang.IllegalStateException: no', '\tat a.B.c(B.java:1)', 'Caused by: x']
  const python = ['ERROR bang', 'Traceback (most recent call last):', '  File "a.py", line 1', 'KeyError: 1']
  const expected = [java.join('\n'), python.join('\n'), 'INFO on']
  expect(await texts(...expected.map((entry) => `${NOON} ${entry}`))).toEqual(expected)
  expect(await texts(...[...java, ...python, 'INFO on'].map((line) => `${NOON} ${line}`))).toEqual(expected)
})

test('a banner with a comma does not make a log a table', async () => {
  expect(await texts('Shop 1.0, by us', '2024-03-14 12:00:00,123 INFO up')).toEqual(['INFO up'])
})

test('among JSON lines, a broken one is skipped with its line and plain text continues the one before', async () => {
  const { rows, skipped } = await readFile(
    'cart.jsonl',
    lines({ time: NOON, msg: 'panic' }, '  at main', '{"time":"20', { time: NOON, msg: 'on', extra: 1 }),
  )
  expect(rows.map(({ text }) => text)).toEqual(['panic\n  at main', 'on'])
  expect(skipped.examples).toEqual([{ place: expect.stringMatching(/:3$/), reason: 'it is not valid JSON' }])
})

test('a time with no year takes it from when the file was saved, and says so', async () => {
  const path = join(folderOf({ 'db/0.log': 'E1231 23:00:00.000001 1 a.go:1] boom\n' }), 'db/0.log')
  utimesSync(path, NOON_S, NOON_S)
  const { rows, warnings } = await readPaths([path])
  expect(rows).toMatchObject([{ timeUs: Date.UTC(2023, 11, 31, 23) * 1000 + 1, severity: 17, service: 'db' }])
  expect(warnings).toEqual([expect.stringContaining('no year')])
})

test('a line that is absurdly deep or has an absurd name costs only itself', async () => {
  const deep = `{"time":"${NOON}","msg":"x","a":${'['.repeat(99_999)}${']'.repeat(99_999)}}`
  const { records, skipped } = await readFile(
    'cart.jsonl',
    lines({ time: NOON, msg: 'up' }, deep, { time: NOON, msg: 'x', app: 'a'.repeat(5000) }),
  )
  expect([records, skipped.count]).toEqual([1, 2])
})

test.each([
  ['2024-03-14 12:00:00,000 WARN [IPC Server handler 3] org.apache.hadoop.Client: slow', 13],
  ['24/03/14 12:00:00 ERROR Executor: task lost', 17],
  ['240314 120000 148 INFO dfs.DataNode: ERROR count is 0', 9],
  ['WARN  [Native-Transport-1] 2024-03-14 12:00:00,000 Pool.java:9 - slow', 13],
  ['[2024-03-14T12:00:00,000][WARN ][o.e.Node] slow', 13],
  ['[2024-03-14 12:00:00.000][1][critical][main] boom', 21],
  ['[Thu Mar 14 12:00:00.000000 2024] [proxy:error] [pid 7] AH00959: down', 17],
  [`${NOON}\twarn\tsrv/send.go:90\tERROR rate high\t{"a": 1, "b": 2}`, 13],
  ['2024-03-14 13:00:00.000 +01:00 [WRN] slow', 13],
  ['2024-03-14 15:00:00.000 +03 [71] FATAL:  too many clients', 21],
  ['1:M 14 Mar 2024 12:00:00.000 # Failed opening the file', 13],
  ['E20240314 12:00:00.000000 1 a.cc:1] boom', 17],
  ['2024-03-14 12:00:00 INFO saved a=1, name=, status=, host=, at=2024-03-01T09:00:00Z', 9],
])('the time and level of %j are read', async (line, severity) => {
  const entry = { timeUs: NOON_US, severity, service: 'cart' }
  expect(await log(line, line)).toMatchObject([entry, entry])
})

const TRACE_ID = '0af7651916cd43dd8448eb211c80319c'

test.each<[string, object, object?]>([
  [
    'journald',
    {
      __REALTIME_TIMESTAMP: `${NOON_US}`,
      PRIORITY: '3',
      _SYSTEMD_UNIT: 'db.service',
      MESSAGE: [...Buffer.from('\x1b[1mboom')],
    },
  ],
  [
    'journald, for a program that prints its level',
    { __REALTIME_TIMESTAMP: `${NOON_US}`, PRIORITY: '6', SYSLOG_IDENTIFIER: 'db', MESSAGE: 'ERROR boom' },
    { text: 'ERROR boom' },
  ],
  ['GELF', { version: '1.1', timestamp: NOON_S, level: 3, short_message: 'boom', _app: 'db' }, { version: '' }],
  [
    'Datadog',
    {
      data: [
        {
          id: 'A',
          attributes: { timestamp: NOON, status: 'error', service: 'db', message: 'boom', tags: ['env:prod'] },
        },
      ],
    },
    { environment: 'prod', spanId: '' },
  ],
  [
    'Google Cloud',
    {
      timestamp: NOON,
      severity: 'ERROR',
      jsonPayload: { message: 'boom' },
      trace: `projects/p/traces/${TRACE_ID}`,
      resource: { labels: { pod_name: 'db-0', namespace_name: 'shop' } },
    },
    { namespace: 'shop', traceId: TRACE_ID },
  ],
  [
    'log4j2',
    {
      instant: { epochSecond: NOON_S, nanoOfSecond: 5000 },
      level: 'ERROR',
      message: 'boom',
      thrown: { message: 'why' },
      contextMap: { service: 'db' },
    },
    { timeUs: NOON_US + 5, text: 'boom: why' },
  ],
  ['Serilog', { Timestamp: NOON, Level: 'Error', MessageTemplate: 'boom', Properties: { Application: 'db' } }],
  ['bunyan', { name: 'db', hostname: 'vm', pid: 1, level: 50, msg: 'boom', time: NOON, v: 0 }, { node: 'vm' }],
  ['Monolog', { datetime: NOON, level: 400, level_name: 'ERROR', message: 'boom', app: 'db' }],
  ['structlog', { timestamp: NOON, level: 'error', event: 'boom', app: 'db' }],
  [
    'MongoDB',
    { t: { $date: NOON }, s: 'E', id: 2, msg: 'boom', attr: { error: 'why' } },
    { service: 'cart', text: 'boom: why' },
  ],
  [
    "Rust's tracing",
    { timestamp: NOON_S, level: 'ERROR', fields: { message: 'boom', time: '2020-01-01T00:00:00Z' } },
    { service: 'cart' },
  ],
  [
    'CloudWatch Logs Insights',
    {
      results: [
        [
          { field: '@timestamp', value: NOON },
          {
            field: '@message',
            value: JSON.stringify({ log: '{"level":"error","msg":"boom"}', kubernetes: { pod_name: 'db-0' } }),
          },
        ],
      ],
    },
  ],
])('a line of %s gives its time, level, text and service', async (_, line, rest) => {
  expect(await log(line)).toMatchObject([{ timeUs: NOON_US, severity: 17, text: 'boom', service: 'db', ...rest }])
})

test.each([
  [`db  | ${NOON} boom`, { service: 'db' }],
  [`db.1.x7k@vm    | ${NOON} boom`, { service: 'db', node: 'vm' }],
  [`shop db-579f59597d-wc2lz main ${NOON} boom`, { service: 'db' }],
  ['db.log.1.2024-03-14_13:53:08 2024-03-14 12:00:00.000 boom', { service: 'db' }],
  [`${NOON} vm /usr/sbin/db[7]: boom`, { service: 'db', node: 'vm' }],
  [`<11>1 ${NOON} vm db 7 - [a@1 b="c"] boom`, { service: 'db', node: 'vm', severity: 17 }],
  [`${NOON} \x1b[2K\x1b[1;31mboom\x1b[0m`, {}],
  [`\`\`\`\n${NOON}\u00a0vm\u00a0db[7]:\u00a0boom\n\`\`\``, { service: 'db' }],
  [`${NOON} stdout P bo\n${NOON} stdout F om`, {}],
])('the prefix of %j is dropped', async (line, expected) => {
  expect(await log(line)).toMatchObject([{ timeUs: NOON_US, text: 'boom', ...expected }])
})

test('text that only looks like a prefix stays text', async () => {
  const rows = await log(`${NOON} connection error: refused`, 'name | size', `${NOON} dial tcp: timeout`, `${NOON} on`)
  expect(rows.map(({ service, text }) => `${service} ${text}`)).toEqual([
    'cart connection error: refused\nname | size',
    'cart dial tcp: timeout',
    'cart on',
  ])
})

test("OpenStack's and PostgreSQL's further lines repeat the header, and still belong to their entry", async () => {
  const oslo = [
    '[req-1 a b] [instance: 7] No spawn',
    '[instance: 7] Traceback (most recent call last):',
    '[instance: 7]   File "a.py", line 1',
    '[instance: 7] NoValidHost: none',
    '',
    '[-] Again',
  ]
  expect(await texts(...oslo.map((text) => `2024-03-14 12:00:00.000 29 ERROR nova.compute ${text}`))).toEqual([
    '29 ERROR nova.compute [req-1 a b] [instance: 7] No spawn\nTraceback (most recent call last):\n  File "a.py", line 1\nNoValidHost: none',
    '29 ERROR nova.compute [-] Again',
  ])
  expect(await texts(`${NOON} [7] ERROR:  deadlock`, `${NOON} [7] STATEMENT:  select name, status, host`)).toEqual([
    '[7] ERROR:  deadlock\nSTATEMENT:  select name, status, host',
  ])
})

test('a stack trace that is too long keeps its last cause', async () => {
  const [text] = await texts(
    `${NOON} ERROR boom`,
    ...Array(500).fill('\tat a.B.c(B.java:1)'),
    'Caused by: java.io.IOException: disk full',
    '\tat a.B.d(B.java:2)',
  )
  expect(text).toMatch(/^ERROR boom\n\tat .*\n…\nCaused by: java.io.IOException: disk full$/s)
})

test.each([
  ['nova-api.log.2024-03-14_13', { service: 'nova-api' }],
  ['compute-2/nova-compute.log.1', { service: 'nova-compute', node: 'compute-2' }],
  ['hadoop-hdfs-datanode-rack1-7.log', { service: 'datanode', node: 'rack1-7' }],
  ['cart.error.log', { service: 'cart' }],
  ['shop_db-0_0b9f8d3e-1c2a-4b5c-9d6e-7f8091a2b3c4/main/0.log', { service: 'db', instance: 'db-0', namespace: 'shop' }],
])('the path %s names the owner', async (path, owner) => {
  expect((await readFile(path, `${NOON} up\n`)).rows).toMatchObject([owner])
})
