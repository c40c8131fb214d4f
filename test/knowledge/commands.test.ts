import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { importKnowledge } from '../../cli/knowledge/transfer.js'
import { faultline } from '../cli/faultline.js'
import { at, jsonLines, metricsCsv, writeFiles } from '../evaluation/recordings.js'
import { metrics, temporaryFolder } from '../workflows/scenario.js'
import { caseOf, installation } from './installation.js'

test('experience is listed, shown, exported, imported and forgotten', async () => {
  const home = temporaryFolder()
  const { teach, store } = await installation({ location: join(home, 'faultline.db') })
  const burning = caseOf(['cart', 0.6, { cpu: {} }])
  await teach(burning, 'cart', 'memory')
  await teach(burning, 'cart', 'cpu', { note: 'Raise \x1b[2J the limit.' })
  const knowledge = async (...args: string[]) => (await faultline(home, 'knowledge', ...args)).stdout

  const listing = await knowledge('list')
  expect(listing).toMatch(/i2 +component +2 +1\.00 +With cpu up on cart, the cause was cart \(cpu\)\. Note: Raise/)
  expect(listing).not.toContain('\x1b')
  expect(await knowledge('show', 'i1')).toMatch(/On the type +overruled by i2/)
  await knowledge('export', 'all.json')
  expect(await knowledge('import', 'all.json')).toBe('Imported 0 incidents; the store already knew 2.\n')
  const before = await store.knowledge.experience()
  expect(await faultline(home, 'knowledge', 'forget', 'i1', 'i9')).toMatchObject({ code: 2 })
  expect(await knowledge('forget', 'i1')).toBe('Forgot what i1 taught.\n')
  expect(await store.knowledge.experience()).toEqual(before.slice(0, 1))
  await knowledge('import', 'all.json')
  expect(await store.knowledge.experience()).toEqual(before)
  expect(JSON.parse(readFileSync(join(home, 'all.json'), 'utf8'))).toMatchObject({ schemaVersion: 1 })
})

test.each([
  ['{', 'not valid JSON'],
  ['[]', 'it was not written by "faultline knowledge export"'],
  ['{"format":"faultline-knowledge","schemaVersion":2}', 'it has version 2'],
  [
    '{"format":"faultline-knowledge","schemaVersion":1,"experience":[{"schemaVersion":1}]}',
    '"experience.0.incidentId"',
  ],
])('the import %s is refused before a store is made', (content, cause) => {
  const [path, store] = ['bad.json', 'new.db'].map((name) => join(temporaryFolder(), name)) as [string, string]
  writeFileSync(path, content)
  expect(() => importKnowledge(path, { store })).toThrow(`${path}: ${cause}`)
  expect(existsSync(store)).toBe(false)
})

test('eval --learn goes by time, not by name, and no case sees its own label', async () => {
  const home = temporaryFolder()
  // The evidence always points at cart, and the label always says db.
  for (const [name, firstMinute] of Object.entries({ a: 200, b: 0, c: 100 })) {
    writeFiles(join(home, 'data', name), {
      'telemetry/metrics.csv': metricsCsv(metrics({ firstMinute, minutes: 37 })),
      'queries.jsonl': jsonLines({ id: name, from: at(firstMinute + 29), to: at(firstMinute + 36) }),
      'labels.jsonl': jsonLines({ id: name, component: 'db' }),
    })
  }
  const report = JSON.parse((await faultline(home, 'eval', 'data', '--learn', '--json')).stdout)
  expect(report).toMatchObject({
    ...{ top1Static: 0, top1Learning: 2 / 3, top1CulpritCount: 0, errorsRemoved: 2 / 3 },
    curve: [0, 1, 2].map((learning) => ({ learning })),
    misses: [{ id: 'b', learning: 'cart' }, { id: 'c', learning: 'db' }, { id: 'a' }],
  })

  writeFiles(home, { 'data/c/telemetry/metrics.csv': '' })
  const { code, stdout } = await faultline(home, 'eval', 'data', '--learn')
  expect([code, stdout]).toEqual([2, ''])
})
