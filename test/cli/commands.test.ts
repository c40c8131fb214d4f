import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Diagnosis } from '../../schemas/diagnosis.js'
import { isoTime } from '../../workflows/diagnosis.js'
import { diagnosis, incident, metrics, minute, type Story, temporaryFolder, testStore } from '../workflows/scenario.js'
import { faultline } from './faultline.js'

const at = (count: number): string => isoTime(minute(count))
const range = ['--from', at(29), '--to', at(35)]

function homeWith(stories: Record<string, Story>): string {
  const home = temporaryFolder()
  for (const [file, story] of Object.entries(stories)) {
    const rows = metrics(story).map((row) => [isoTime(row.timeUs / 1000), row.resource.service, row.name, row.value])
    writeFileSync(join(home, file), `time,service,metric,value\n${rows.join('\n')}\n`)
  }
  return home
}

async function diagnoses(home: string, ...args: string[]): Promise<Diagnosis[]> {
  const { code, stdout, stderr } = await faultline(home, ...args, '--json')
  expect(code, stderr).toBe(0)
  return stdout.split('\n').flatMap((line) => (line ? Diagnosis.parse(JSON.parse(line)) : []))
}

test('diagnose names the cause, reports a broken row with its place, and leaves nothing behind', async () => {
  const home = homeWith({ 'm.csv': {} })
  appendFileSync(join(home, 'm.csv'), 'yesterday,cart,latency_ms,1\n')
  const { code, stdout, stderr } = await faultline(home, 'diagnose', 'm.csv', ...range)
  expect(code).toBe(0)
  expect(stdout.split('\n')[0]).toMatch(/^cart: /)
  expect(stderr).toMatch(/skipped 1 row:\n.*m\.csv\D+4052/)
  expect(readdirSync(home)).toEqual(['m.csv'])
})

test('a replay finds the incident, and says what it read when there is none', async () => {
  const home = homeWith({ 'm.csv': {}, 'calm.csv': { culprit: '' } })
  expect(await diagnoses(home, 'replay', 'm.csv', '--baseline', 'calm.csv')).toMatchObject([
    { status: 'diagnosed', revisions: expect.arrayContaining([{ asOf: expect.any(String), cause: 'cart' }]) },
  ])
  const { stdout } = await faultline(home, 'replay', 'calm.csv', '--window', '2m')
  expect(stdout).toMatch(/^No incidents in 4,050 records from 2024-03-01 10:00:00 UTC to .* windows of 2 min\.\n$/)
})

test('a baseline serves a recording whose environment has another name, or says why it cannot', async () => {
  const home = homeWith({ 'm.csv': {}, 'calm.csv': { culprit: '' } })
  const [header, ...rows] = readFileSync(join(home, 'm.csv'), 'utf8').trim().split('\n')
  const faulty = rows.filter((row) => row >= at(32) && row < at(35)).map((row) => `${row},production`)
  writeFileSync(join(home, 'faulty.csv'), [`${header},environment`, ...faulty].join('\n'))
  writeFileSync(join(home, 'other.csv'), `time,service,cpu\n${at(0)},stranger,1`)
  const asked = ['diagnose', 'faulty.csv', ...range]
  expect(await diagnoses(home, ...asked)).toMatchObject([{ status: 'inconclusive' }])
  const [lent] = await diagnoses(home, ...asked, '--baseline', 'calm.csv')
  expect([lent.status, lent.causes[0].service]).toEqual(['diagnosed', 'cart'])
  expect((await faultline(home, ...asked, '--baseline', 'other.csv')).stderr).toContain('no service or node in common')
  expect((await faultline(home, 'replay', 'other.csv')).stderr).toContain('too short to find incidents')
})

test('an offline replay loads neither Temporal nor Kafka', async () => {
  vi.stubEnv('NODE_DEBUG', 'esm')
  onTestFinished(() => void vi.unstubAllEnvs())
  const { stderr } = await faultline(homeWith({ 'm.csv': { minutes: 5 } }), 'replay', 'm.csv')
  expect(new Set(stderr.match(/(?<=node_modules\/)(kysely|kafkajs|@temporalio)/g))).toEqual(new Set(['kysely']))
})

test('a confirmed incident is cited by a similar one, even in an earlier recording', async () => {
  const home = homeWith({ 'first.csv': {}, 'second.csv': { culprit: 'payment', firstMinute: -600 } })
  const store = ['--store', 'kept.db']
  const [{ incidentId }] = await diagnoses(home, 'replay', 'first.csv', ...store)
  const note = ['--note', 'Ask someone@example.com']
  const started = ['--started', '2024-03-01 11:20+01:00']
  const given = await faultline(home, 'feedback', incidentId.slice(0, -2), '--confirm', ...note, ...started, ...store)
  expect(given.stdout).toMatch(
    /is confirmed as cart.* It began at 2024-03-01 10:20:00 UTC.\nSimilar incidents will cite it/,
  )
  const [learned] = await (await testStore(join(home, 'kept.db'))).knowledge.experience()
  expect(learned.troubled.fromMs).toBe(minute(20))

  const [later] = await diagnoses(home, 'replay', 'second.csv', ...store)
  expect(later.precedents).toMatchObject([{ incidentId, lesson: expect.stringContaining('Note: Ask') }])
  expect(later.steps.at(-1)?.observation).toContain(incidentId)
  expect(JSON.stringify(later)).not.toContain('someone@')
  expect(await diagnoses(home, 'incidents', later.incidentId, ...store)).toEqual([later])
  const { stdout } = await faultline(home, 'incidents', ...store)
  expect(stdout).toMatch(/^ID .*\n.* resolved +cart: .* confirmed as cart.*\n.* payment: .* -\n$/)
})

test("a replay into the service's store reports only its own incidents, and leaves the service's alone", async () => {
  const home = homeWith({ 'm.csv': {} })
  const store = await testStore(join(home, 'live.db'))
  const live = { ...incident(), id: 'alert-1', resolvedAtMs: null }
  await store.alertIncidents.put(live)
  await store.diagnoses.put(diagnosis({ incidentId: live.id }))
  const replayed = await diagnoses(home, 'replay', 'm.csv', '--store', 'live.db')
  expect(replayed).toEqual(await diagnoses(home, 'replay', 'm.csv'))
  expect(await store.incidents.all()).toEqual([live])
  expect(await diagnoses(home, 'incidents', '--store', 'live.db')).toHaveLength(replayed.length + 1)
})

test("a user's mistake exits 2 with one message that names it", async () => {
  const home = homeWith({ 'm.csv': { minutes: 5 } })
  writeFileSync(join(home, 'q.jsonl'), `{"id":"a","from":"${at(1)}","to":"${at(2)}"}\n{"id":"b"}\n`)
  writeFileSync(join(home, 'empty.jsonl'), '')
  writeFileSync(join(home, 'list.json'), '[\n]')
  writeFileSync(join(home, 'k.json'), '{\n"format": NaN\n}')
  mkdirSync(join(home, 'folder'))
  const store = await testStore(join(home, 'faultline.db'))
  await store.diagnoses.put(diagnosis({ incidentId: 'abc1' }))
  await store.diagnoses.put(diagnosis({ incidentId: 'abc2', causes: [] }))
  const mistakes = {
    'diagnose m.csv': '--from and --to',
    'diagnose m.csv --from 14:00 --to 15:00': '"14:00" is not a time',
    'diagnose m.csv --from 2024-03-02 --to 2024-03-01': 'must be earlier',
    'diagnose m.csv --from 2020-01-01 --to 2020-01-02': `the data runs from ${at(0)}`,
    'diagnose m.csv --queries q.jsonl': 'q.jsonl:2',
    'diagnose m.csv --queries empty.jsonl': 'holds no queries',
    'diagnose m.csv --queries list.json': 'one JSON object a line',
    'diagnose m.csv --from 2024-03-01 --to 2024-03-02 --environment prod': 'which has default',
    'knowledge import k.json': 'k.json: not valid JSON',
    'replay nowhere.csv': 'nowhere.csv',
    'replay m.csv --window 60': 'with its unit',
    'replay m.csv --keep': '--cluster',
    'replay m.csv --store folder': 'it is a folder',
    'incidents --store typo.db': 'no store at typo.db',
    'incidents abc': 'abc1, abc2',
    'feedback zzz --confirm': 'no incident "zzz"',
    'feedback abc1': '--confirm',
    'feedback abc1 --confirm --wrong': 'cannot be used with',
    'feedback abc1 --confirm --started 2024-03-02': 'not within this incident',
    'feedback abc2 --confirm': 'names no cause',
  }
  for (const [line, message] of Object.entries(mistakes)) {
    const { code, stdout, stderr } = await faultline(home, ...line.split(' '))
    expect({ line, code, stdout, stderr: stderr.trim().split('\n') }).toEqual({
      ...{ line, code: 2, stdout: '' },
      stderr: [expect.stringContaining(message)],
    })
  }
})
