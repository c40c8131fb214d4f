import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { parse } from 'yaml'
import { openStore } from '../../store/store.js'
import { faultline } from '../cli/faultline.js'
import { fixturePath, jsonFixture, restoreSqlite, temporaryHome } from './fixtures.js'
import { expectWholeStore } from './whole-store.js'

test("the release's SQLite store opens whole, and again after its migration", async () => {
  const path = restoreSqlite(temporaryHome())
  await (await openStore(path)).close()
  const store = await openStore(path)
  onTestFinished(store.close)
  await expectWholeStore(store, 'sqlite')
})

test('the commands show its incidents, experience and SOP', async () => {
  const home = temporaryHome()
  restoreSqlite(home)
  const { diagnoses, experience, sop } = jsonFixture('sqlite.json.gz')
  const listed = (await faultline(home, 'incidents', '--json')).stdout.trim().split('\n')
  expect(listed.map((line) => JSON.parse(line))).toMatchObject([diagnoses[1].at(-1), diagnoses[0].at(-1)])
  const exported = JSON.parse((await faultline(home, 'knowledge', 'export')).stdout)
  expect(exported.experience).toMatchObject(experience.experience)
  expect(parse((await faultline(home, 'sop', 'show', 'catalog-busy')).stdout)).toMatchObject(parse(sop))
})

test("the release's exported experience, SOP file and adapter registry are read", async () => {
  const home = temporaryHome()
  expect(await faultline(home, 'sop', 'add', fixturePath('sop.yaml'))).toMatchObject({ code: 0 })
  expect(await faultline(home, 'knowledge', 'import', fixturePath('experience.json'))).toMatchObject({ code: 0 })
  const exported = JSON.parse((await faultline(home, 'knowledge', 'export')).stdout)
  expect(exported.experience).toHaveLength(1)
  expect(exported.experience).toMatchObject(jsonFixture('experience.json').experience)

  cpSync(fixturePath('registry.json'), join(home, 'adapters', 'registry.json'))
  const listed = (await faultline(home, 'adapters', 'list', '--json')).stdout.trim().split('\n')
  expect(listed.map((line) => JSON.parse(line))).toMatchObject(
    jsonFixture('registry.json').adapters.map((adapter: object, index: number) => ({ ...adapter, inUse: index === 0 })),
  )
})
