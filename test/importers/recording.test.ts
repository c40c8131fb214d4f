import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Spool } from '../../importers/sort/spool.js'
import { InputError } from '../../schemas/errors.js'
import { serviceOfPod } from '../../schemas/resource.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { anyRecord } from './arbitraries.js'
import { folderOf, lines, NOON, NOON_S, NOON_US, readFile, readFolder, readPaths } from './read.js'

const metrics = (...seconds: number[]) =>
  lines('time,service,metric,value', ...seconds.map((second) => `${NOON_S + second},cart,cpu,1`))
const steps = (count: number, step: number) => Array.from({ length: count }, (_, index) => index * step)

test('the spool gives back every record in time order, however many runs overlap', async () => {
  const property = fc.asyncProperty(
    fc.array(anyRecord, { size: 'large' }),
    fc.integer({ min: 1, max: 130 }),
    async (records, run) => {
      const spool = new Spool(run)
      const read: TelemetryRecord[] = []
      for (const record of records) spool.add(record)
      for await (const batch of spool.sorted()) read.push(...batch)
      spool.close()
      expect(read.map(({ timeUs }) => timeUs)).toEqual(records.map(({ timeUs }) => timeUs).sort((a, b) => a - b))
      const spelt = (list: object[]) => list.map((record) => JSON.stringify(record)).sort()
      expect(spelt(read)).toEqual(spelt(records))
    },
  )
  await fc.assert(property, { seed: 5, numRuns: 15 })
})

test('files merge in time order, share their resources and can be read again', async () => {
  const recording = await readFolder({ 'a.csv.gz': gzipSync(metrics(30, 0)), 'deep/b.csv': metrics(45, 15, 15) })
  expect(recording.all.map(({ timeUs }) => (timeUs - NOON_US) / 1e6)).toEqual([0, 15, 15, 30, 45])
  expect(new Set(recording.all.map(({ resource }) => resource)).size).toBe(1)
  expect(recording).toMatchObject({
    records: 5,
    fromMs: NOON_S * 1000,
    toMs: (NOON_S + 45) * 1000,
    suggestedWindowMs: 15_000,
  })
  const again: TelemetryRecord[] = []
  for await (const batch of recording.batches()) again.push(...batch)
  expect(again).toEqual(recording.all)
})

test('a file is read once, however many paths lead to it', async () => {
  const folder = folderOf({ 'a.csv': metrics(0) })
  expect((await readPaths([folder, join(folder, 'a.csv')])).records).toBe(1)
})

test('a topology is stated in each minute that has data', async () => {
  const { rows, records } = await readFolder({
    'm.csv': metrics(10, 20, 190),
    'topology.csv': 'caller,callee\ncart,db\n',
  })
  const edge = (second: number) => ({ service: 'cart', callee: 'db', timeUs: NOON_US + second * 1e6 })
  expect(rows.filter(({ signal }) => signal === 'dependency')).toMatchObject([edge(10), edge(190)])
  expect(records).toBe(rows.length)
})

test('files that name no environment join the only one that is named', async () => {
  const named = (...names: string[]) =>
    lines('time,env,service,cpu', ...names.map((name) => `${NOON_S},${name},cart,1`))
  const environments = async (csv: string) => {
    const { rows } = await readFolder({ 'a.csv': csv, 'b.csv': metrics(1) })
    return rows.map(({ environment }) => environment)
  }
  expect(await environments(named('prod'))).toEqual(['prod', 'prod'])
  expect(await environments(named('prod', 'staging'))).toEqual(['prod', 'staging', 'default'])
})

test('implausible and stray times are skipped with their place, and a second busy day is not', async () => {
  const day = 86_400
  const seconds = [...steps(30, 1), 2000 * day, -NOON_S, ...steps(20, 1).map((second) => second + 9 * day)]
  const { skipped, records, all, toMs } = await readFile('m.csv', metrics(...seconds))
  expect(skipped.examples).toEqual([
    { place: expect.stringMatching(/m\.csv:33$/), reason: expect.stringContaining('implausible (1970') },
    { place: expect.stringMatching(/m\.csv:32$/), reason: expect.stringContaining('2029-09-04, is days away') },
  ])
  expect([records, all.length, toMs]).toEqual([50, 50, (NOON_S + 9 * day + 19) * 1000])
})

test('in a folder, documents are never read, and unknown files and labels are passed over with a warning', async () => {
  const label = lines({ time: NOON_S, service: 'leak', value: 1 })
  const { records, warnings } = await readFolder({
    'm.csv': metrics(0),
    'labels.jsonl': lines({ id: 'a', component: 'cart', start: NOON }),
    'queries.jsonl': lines({ id: 'a', from: NOON, to: NOON }),
    '.hidden.jsonl': label,
    'README.md': 'x',
    'pods.json': { kind: 'Pod' },
    'dump.bin': Buffer.alloc(99),
  })
  expect(records).toBe(1)
  expect(warnings).toEqual([
    expect.stringMatching(/^dump\.bin: ignored: it is binary/),
    expect.stringMatching(/^labels\.jsonl: ignored/),
    expect.stringMatching(/^pods\.json: ignored/),
    expect.stringMatching(/^queries\.jsonl: ignored/),
  ])
})

test.each([
  ['m.csv', 'service,value\ncart,1\n', /m\.csv: found no time column/],
  ['m.csv', `${NOON_S},cart,1\n`, /found no header/],
  ['m.csv', '', /found no metrics, logs or spans.*it is empty/],
  ['m.csv', 'time,service,cpu\nnoon,cart,1\n', /m\.csv:2: "noon" is not a time/],
  ['m.csv.gz', gzipSync(metrics(...steps(99, 1))).subarray(0, 99), /cannot read .*unexpected end/],
  ['m.xlsx', Buffer.from('504b0304', 'hex'), /save it as CSV/],
  ['m.parquet', 'PAR1 and no more', /cannot read .*m\.parquet/],
  ['m.json', '{\n "data": [\n', /m\.json:2: it is not valid JSON/],
  ['m.log', 'started\nstopped\n', /--timestamps/],
])('%s that cannot be read is refused with its cause (%#)', async (name, content, cause) => {
  const error = await readFile(name, content).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(InputError)
  expect(error.message).toMatch(cause)
})

test('a link to nothing, as a log leaves when it is rotated away, does not stop a folder', async () => {
  const folder = folderOf({ 'm.csv': metrics(...steps(3, 1)) })
  symlinkSync(join(folder, 'gone'), join(folder, 'cart.log'))
  expect((await readPaths([folder])).files[0].notes).toEqual(['ignored: a link to nothing'])
})

test('a missing path is refused', async () => {
  await expect(readPaths([join(folderOf({}), 'gone')])).rejects.toThrow(/gone: no such file or folder/)
})

test.each([
  ['cart-579f59597d-wc2lz', 'cart'],
  ['node-exporter-x7k2p', 'node-exporter'],
  ['orders-db-0', 'orders-db'],
  ['redis-cache', 'redis-cache'],
])('the pod %s belongs to %s', (pod, service) => {
  expect(serviceOfPod(pod)).toBe(service)
})

test("a service in another letter case takes the spans' spelling, unless one file has both", async () => {
  const { rows } = await readFolder({
    'a.csv': lines('time,CART_CPU,Db_CPU,DB_CPU', `${NOON_S},1,2,3`),
    'b.csv': lines('start_time,trace_id,span_id,service,duration_ms', `${NOON_S},t,s,cart,5`),
  })
  expect(rows.map(({ service }) => service).sort()).toEqual(['DB', 'Db', 'cart', 'cart'])
})

test('in a folder, a file that fails or gives nothing is named, and the others are read', async () => {
  const { records, warnings } = await readFolder({
    'a.csv': 'service,value\ncart,1\n',
    'b.csv': 'time,service,cpu\n03/04/2024 12:00,cart,1\n',
    'c.json': '{"resourceSpans":[]}',
    'd.log': '',
    'e.log': '',
    'f.journal': 'LPKSHHRH',
    'query.csv': metrics(0),
  })
  expect(records).toBe(1)
  expect(warnings).toEqual([
    expect.stringMatching(/^a\.csv: ignored: found no time column/),
    expect.stringMatching(/^b\.csv: ignored: line 2: .*--date-order/),
    'c.json: it gave no records',
    'd.log, e.log: it is empty',
    expect.stringMatching(/^f\.journal: ignored: it is systemd's binary journal/),
  ])
})

test.each([
  ['*.csv', []],
  ['a/*', ['a/b/n.csv.gz', 'cpu (1) [eu].csv']],
  ['./a/**', ['cpu (1) [eu].csv']],
  ['**/?.csv', ['cpu (1) [eu].csv']],
  ['cpu (1) [eu].csv', ['a/b/n.csv.gz', 'a/m.csv']],
  ['.csv', ['a/b/n.csv.gz', 'a/m.csv', 'cpu (1) [eu].csv']],
])('ignoring %s leaves %j', async (match, left) => {
  const all = { 'a/m.csv': metrics(0), 'a/b/n.csv.gz': gzipSync(metrics(1)), 'cpu (1) [eu].csv': metrics(2) }
  const folder = folderOf({ ...all, 'z.tsv': metrics(3) })
  const { files } = await readPaths([folder], { files: [{ match, ignore: true }] })
  expect(files.flatMap(({ path, format }) => (format ? path.slice(folder.length + 1) : []))).toEqual([...left, 'z.tsv'])
})
