import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { writeTasks } from '../../training/incidents.js'
import { faultline } from '../cli/faultline.js'
import { many, scratchFolder } from './incidents.js'

afterEach(() => void vi.unstubAllEnvs())

/** The home is all of the PATH, so that no test can find a real Python and install PyTorch. */
function homeWith(incidents: number): string {
  const home = scratchFolder()
  writeTasks(join(home, 'tasks.json'), many(incidents))
  vi.stubEnv('PATH', home)
  return home
}

const failure = (code: number, message: RegExp) => ({ code, stdout: '', stderr: expect.stringMatching(message) })
const TRAIN = ['train', 'tasks.json', '--base', 'tiny']

test('too few incidents: it says how many it takes, and how to get them', async () => {
  expect(await faultline(homeWith(5), ...TRAIN)).toEqual(
    failure(2, /about 30 in all.*Of 5 solved.*faultline feedback/s),
  )
})

test('no Python, or an old one: it says which it needs', async () => {
  const home = homeWith(45)
  expect(await faultline(home, ...TRAIN)).toEqual(failure(1, /^faultline: training needs Python 3\.11.*there is none/))
  writeFileSync(join(home, 'python3'), '#!/bin/sh\necho Python 3.9.2\n', { mode: 0o755 })
  expect(await faultline(home, ...TRAIN)).toEqual(failure(1, /Python 3\.11 or later.*python3 is 3\.9/))
})

test.each([
  [[...TRAIN, '--experts', 'detective,judge'], /expected onset, diagnoser, detective/],
  [[...TRAIN, '--steps', '0'], /a whole number from 1/],
  [[...TRAIN, '--store', 'team.db'], /not both/],
  [['train', '--base', 'tiny'], /there is no store/],
  [['adapters', 'rollback', 'onset'], /nothing to roll back/],
  [['adapters', 'serve'], /there are no adapters/],
])('%j is refused', async (args, message) => {
  expect(await faultline(homeWith(45), ...args)).toEqual(failure(2, message))
})

test("a later release's registry is left alone", async () => {
  const home = homeWith(45)
  mkdirSync(join(home, 'adapters'))
  writeFileSync(join(home, 'adapters', 'registry.json'), '{"format":"faultline-adapters","schemaVersion":2}')
  expect(await faultline(home, ...TRAIN)).toEqual(failure(2, /registry\.json: a later release/))
})
