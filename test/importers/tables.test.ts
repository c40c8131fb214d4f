import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { lines, NOON, NOON_S, NOON_US, readFile, readPaths } from './read.js'

const table = async (...rows: string[]) => (await readFile('export.csv', lines(...rows))).rows
const parquet = async (name: string, input = {}) =>
  (await readPaths([fileURLToPath(new URL(`fixtures/${name}.parquet`, import.meta.url))], input)).rows

test('spans end at their time, and a parent called root is none', async () => {
  const rows = await table(
    'TraceID,SpanID,ParentID,PodName,OperationName,StartTimeUnixNano,EndTimeUnixNano',
    `t,a,root,cart-579f59597d-wc2lz,GET,${NOON_S}000001999,${NOON_S}000501999`,
  )
  expect(rows).toMatchObject([
    {
      signal: 'span',
      timeUs: NOON_US + 501,
      durationUs: 500,
      parentSpanId: '',
      service: 'cart',
      instance: 'cart-579f59597d-wc2lz',
    },
  ])
})

test.each([
  ['duration_ms', '1.5', 1500],
  ['Duration (µs)', '15', 15],
  ['durationNano', '15000', 15],
  ['duration', '1.5 s', 1_500_000],
])('a duration under %s of %s is %d µs', async (header, cell, durationUs) => {
  expect(await table(`time,service,trace_id,span_id,${header}`, `${NOON},cart,t,a,${cell}`)).toMatchObject([
    { durationUs },
  ])
})

test('a duration with no unit is judged by how spans nest, and the guess is reported', async () => {
  const pairs = [1, 2, 3, 4, 5, 6].flatMap((n) => [
    `${NOON_S}000,node-6.cart-0,p${n},t${n},9000,0,`,
    `${NOON_S}002,db-0,c${n},t${n},500,14,p${n}`,
  ])
  const { rows, warnings } = await readFile(
    't.csv',
    lines('timestamp,cmdb_id,span_id,trace_id,duration,status_code,parent_span', ...pairs),
  )
  expect(rows[0]).toMatchObject({ durationUs: 500, service: 'db', failed: true })
  expect(rows.at(-1)).toMatchObject({
    durationUs: 9000,
    service: 'cart',
    instance: 'cart-0',
    node: 'node-6',
    failed: false,
  })
  expect(warnings).toEqual([expect.stringContaining('read as us')])
})

test('a call table with short column names', async () => {
  const rows = await table(
    'callType,startTime,elapsedTime,success,traceId,id,pid,cmdb_id,dsName,serviceName',
    `JDBC,${NOON_S}000,3.0,False,t,a,None,app_1,db_3,query`,
  )
  expect(rows).toMatchObject([
    {
      service: 'app_1',
      operation: 'query',
      durationUs: 3000,
      parentSpanId: '',
      failed: true,
      kind: 'client',
      peer: 'db_3',
    },
  ])
})

test("a log loses Docker's envelope and its secrets, and a written date wins over an epoch that disagrees", async () => {
  const { rows, warnings } = await readFile(
    'l.csv',
    lines(
      'Timestamp,TimeUnixNano,Node,PodName,Log',
      '2024-03-14 12:00:00.5 +0000 UTC m=+0.1,-6795364578871345152,n1,db-0,"{""log"":""ERROR token=abc\\n""}"',
    ),
  )
  expect(rows).toMatchObject([
    { timeUs: NOON_US + 500_000, node: 'n1', service: 'db', severity: 0, text: 'ERROR token=<secret>' },
  ])
  expect(warnings).toEqual([expect.stringContaining('Timestamp and TimeUnixNano disagree')])
})

test('an epoch wins over the same moment written with no zone', async () => {
  expect(await table('datetime,timestamp,service,cpu', `2024-03-14 20:00:00,${NOON_S},cart,1`)).toMatchObject([
    { timeUs: NOON_US },
  ])
})

test('a value column of text is a log', async () => {
  expect(await table('log_id,timestamp,cmdb_id,log_name,value', `x,${NOON_S},web1,gc,Full GC`)).toMatchObject([
    { signal: 'log', service: 'web1', text: 'Full GC' },
  ])
})

test('a row cut off inside quotes costs only itself, and a cell may hold lines', async () => {
  const { rows, skipped } = await readFile(
    'l.csv',
    lines('time,service,message', `${NOON},a,"cut`, `${NOON},b,plain`, `${NOON},c,"two\nlines"`, `${NOON},d`),
  )
  expect(rows.map(({ text }) => text)).toEqual(['plain', 'two\nlines'])
  expect(skipped.examples.map(({ place }) => place.split(':').at(-1))).toEqual(['2', '6'])
})

test('in a wide table an empty cell is no reading, and a bad one spares its row', async () => {
  const { rows, skipped } = await readFile(
    'm.csv',
    lines('time,pod,CpuUsage(m),a,b,c', `${NOON},db-0,2,NaN,,1`, `${NOON},db-1,?!,,,1`, `${NOON},db-2,2,,,1`),
  )
  expect(rows[0]).toMatchObject({ name: 'CpuUsage', unit: 'm', value: 2, instance: 'db-0' })
  expect([rows.length, skipped.count]).toEqual([5, 1])
})

test.each([
  ['a_cpu,a-db_cpu,a_lat_50,b_lat_50', 'a cpu|a-db cpu|a lat_50|b lat_50'],
  ['user_service_cpu_usage,cart_service_cpu_usage', 'user_service cpu_usage|cart_service cpu_usage'],
  ['a_foo_x,a_bar,b_foo_x,b_bar', 'a foo_x|a bar|b foo_x|b bar'],
  ['cpu_a,cpu_b,mem_a,mem_b', 'a cpu|b cpu|a mem|b mem'],
  ['cpu_usage,mem_usage', 'Latency cpu_usage|Latency mem_usage'],
  ['cart,front-end', 'cart Latency|front-end Latency'],
  ['"{pod=""db-0""}","up{job=""api""}"', 'db Latency|api up'],
])('the headers %s name the series %s', async (headers, series) => {
  const { rows } = await readFile(
    'Latency-data-2024-03-14 12_30_00.csv',
    lines(`Time,${headers}`, NOON + ',1'.repeat(series.split('|').length)),
  )
  expect(rows.map(({ service, name }) => `${service} ${name}`).join('|')).toBe(series)
})

test("Grafana's formatted cells are brought to one unit", async () => {
  const { rows } = await readFile(
    'p99.csv',
    lines(
      'sep=,',
      '"Time","cart"',
      '2024-03-14 12:00:00,900 ms',
      '2024-03-14 12:00:15,1.1 s',
      '2024-03-14 12:00:30,2 mins',
    ),
  )
  expect(rows.map(({ value, unit }) => `${value} ${unit}`)).toEqual(['900 ms', '1100 ms', '120000 ms'])
})

test('a column that tells series apart is a label, and one that only changes with time is not', async () => {
  const rows = await table(
    'time,service,metric,value,code,mood',
    `${NOON_S},a,hits_total,1,200,ok`,
    `${NOON_S},a,hits_total,2,500,ok`,
    `${NOON_S + 1},a,hits_total,3,200,sad`,
  )
  expect(rows.map(({ labels, kind }) => `${labels} ${kind}`)).toEqual([
    'code="200" cumulative',
    'code="500" cumulative',
    'code="200" cumulative',
  ])
})

test('a metric column may name the column that holds the value, and null is empty', async () => {
  const rows = await table(
    'time,kpi_key,kpi_name,pod,kubernetes_node,instance,load',
    `${NOON},load,Load,null,n1,10.0.0.1:9100,3`,
    `${NOON},load,Load,db-0,null,n1,4`,
  )
  expect(rows).toMatchObject([
    { name: 'load', value: 3, node: 'n1', service: '' },
    { value: 4, service: 'db', instance: 'db-0' },
  ])
})

test("an entity's type says whether it is a node, a pod or a service", async () => {
  const rows = await table(
    'time,entity_set,entity_name,metric,value,service',
    `${NOON_US},k8s.node,n1,cpu,1,`,
    `${NOON_US},k8s.pod,db-0,cpu,1,`,
    `${NOON_US},apm.service,api-2,cpu,1,`,
  )
  expect(rows.map(({ service, instance, node }) => [service, instance, node].join())).toEqual([
    ',,n1',
    'db,db-0,',
    'api-2,,',
  ])
})

test('tables of changes, alerts and Kubernetes events', async () => {
  expect(await table('time,service,event,message', `${NOON},cart,Deploy,v2`)).toMatchObject([
    { signal: 'event', kind: 'deploy', text: 'v2' },
  ])
  const alert = (status: string) => `${NOON},Slow,critical,${status},"{""service"":""cart""}"`
  expect(await table('time,subject,severity,status,labels', alert('firing'), alert('resolved'))).toMatchObject([
    { kind: 'alert', service: 'cart', text: 'Slow' },
  ])
  const event = JSON.stringify({
    reason: 'OOMKilling',
    lastTimestamp: NOON,
    involvedObject: { kind: 'Node', name: 'n1' },
  })
  expect(await table('eventId,hostname,level', `"${event.replaceAll('"', '""')}",n1,Warning`)).toMatchObject([
    { kind: 'oom', node: 'n1', timeUs: NOON_US },
  ])
})

test('the configuration maps a table that cannot be guessed', async () => {
  const csv = lines('wann;wer;ort;text2', '14|03|2024 13h00;cart;eu;kaputt')
  const rule = {
    match: 'odd*.csv',
    timeFormat: "dd|MM|yyyy HH'h'mm",
    timezone: 'Europe/Berlin',
    columns: { time: 'wann', service: 'wer', text: 'text2' },
  }
  expect((await readFile('odd1.csv', csv, { files: [rule] })).rows).toMatchObject([
    { timeUs: NOON_US, service: 'cart', text: 'kaputt' },
  ])
  await expect(
    readFile('odd1.csv', csv, { files: [{ ...rule, columns: { time: 'wann', level: 'nope' } }] }),
  ).rejects.toThrow(/"nope" as its level column/)
})

test('Parquet keeps microseconds across row groups, and a local time takes the zone', async () => {
  expect(await parquet('metrics', { timezone: '+01:00' })).toMatchObject([
    { timeUs: NOON_US - 3600e6 + 250, service: 'cart', value: 1.5 },
    { value: 3.5 },
  ])
})

test("Parquet holds spans in Jaeger's shape, or with attributes as JSON", async () => {
  expect(await parquet('jaeger')).toMatchObject([
    { parentSpanId: 'c0', durationUs: 1500, kind: 'server', failed: true, instance: 'cart-1', node: 'n1' },
  ])
  expect(await parquet('spans')).toMatchObject([
    { durationUs: 2500, kind: 'client', failed: true, peer: 'mysql', service: 'cart', instance: 'cart-0' },
  ])
})

test('a header may be longer than one read of the file', async () => {
  const names = Array.from({ length: 900 }, (_, index) => `${'s'.repeat(90)}${index}_cpu`)
  expect(await table(`time,${names}`, NOON + ',1'.repeat(900))).toHaveLength(900)
})

test('spans with no trace id are refused, and not taken for a metric', async () => {
  await expect(table('time,span_id,service,duration_ms', `${NOON},a1,cart,5`)).rejects.toThrow('also need a trace id')
})

test('a table may state a namespace, a cluster and a version', async () => {
  const place = { service: 'cart', namespace: 'shop', cluster: 'eu', version: '2' }
  expect(await table('time,service,namespace,cluster,version,cpu', `${NOON},cart,shop,eu,2,1`)).toMatchObject([
    { ...place, name: 'cpu', labels: '' },
  ])
  expect(await table('time,service,namespace,cluster,version,event', `${NOON},cart,shop,eu,2,deploy`)).toMatchObject([
    { ...place, text: '2' },
  ])
  expect(await table('time,service,namespace,message', `${NOON},cart,shop,up`)).toMatchObject([{ namespace: 'shop' }])
})

test('a row with a caller and a callee keeps both as labels', async () => {
  const call = { service: 'cart', name: 'latency', labels: 'callee="cart",caller="web"' }
  expect(await table('time,source,destination,latency', `${NOON},web,cart,3`)).toMatchObject([call])
  expect(await table('time,service,caller,callee,metric,value', `${NOON},web,web,cart,latency,3`)).toMatchObject([
    { ...call, service: 'web' },
  ])
})

test("a Grafana panel's legends may be pods, or the parts of one machine's CPU", async () => {
  const panel = async (legends: string) =>
    (await readFile('CPU-data-2024-03-14 12_30_00.csv', lines(`Time,${legends}`, `${NOON},1,2,3`))).rows
  expect((await panel('cart-579f59597d-wc2lz,db-0,db-1')).map(({ service }) => service)).toEqual(['cart', 'db', 'db'])
  expect(await panel('Busy System,Busy User,Idle')).toMatchObject([
    { service: '', node: 'host', name: 'CPU Busy System' },
    {},
    {},
  ])
})

test('one bad cell in a short column does not make it the names of services', async () => {
  const rows = [`${NOON},1,2`, '2024-03-14 12:00:30,about 3,4']
  const read = await readFile('CPU-data-2024-03-14 12_30_00.csv', lines('Time,cart,db', ...rows))
  expect([read.rows.map(({ service }) => service), read.skipped.count]).toEqual([['cart', 'db', 'db'], 1])
})

test('a row with millions of quotes costs only itself', async () => {
  const huge = `${NOON},a,"${'""x'.repeat(8e6)}"`
  const { rows, skipped } = await readFile('l.csv', lines('time,service,message', huge, `${NOON},b,plain`))
  expect([rows.map(({ text }) => text), skipped.count]).toEqual([['plain'], 1])
})
