import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, it } from 'vitest'
import { libraryOf, shipped } from '../../activities/sops/library.js'
import { readSopFiles } from '../../cli/sops/files.js'
import { InputError } from '../../schemas/errors.js'
import { faultline } from '../cli/faultline.js'
import { config, temporaryFolder } from '../workflows/scenario.js'

const TELEMETRY = fileURLToPath(new URL('../../examples/sample/telemetry', import.meta.url))
const LIBRARY = fileURLToPath(new URL('../../sops/library', import.meta.url))
const HEAD = 'name: a\ntitle: A\nfamily: cpu\n'

it.each(
  [
    ['a.yaml', `${HEAD}steps: [{ask: x, check: {tool: shell}}]`, 'steps #1 check tool: Invalid option'],
    ['a.yaml', `${HEAD}steps: [{ask: x, check: {tool: signals, roles: [gpu]}}]`, 'step 1: unknown role "gpu"'],
    ['a.yaml', `${HEAD}nxet: [x]`, 'Unrecognized key: "nxet"'],
    ['a.yaml', `${HEAD}parent: b\nnext: [x]`, 'its parent "b" is not in the library'],
    ['a.yaml', 'name: cpu\ntitle: A\nparent: cpu-throttled\nnext: [x]', 'it is its own ancestor'],
    ['a.yaml', `${HEAD}next: ["Open {trace}"]`, '{trace} is known only in an ifFound'],
    ['a.yaml', `${HEAD}next: [x]\n---\n${HEAD}next: [y]`, 'the same name'],
    ['a.yaml', 'name: [', 'cannot read'],
    ['a.yaml', '', 'it is empty'],
    ['a.txt', 'Restart it.', "a runbook's name ends in .md"],
    ['a.md', '# Notes\n- Restart it.', 'nothing says when it applies'],
    ['a.md', '# High CPU\nRestart it.', 'only list items count'],
    ['a.md', 'x'.repeat(100_001), 'more than 100 kB'],
  ].map(([name = '', text = '', error = '']) => ({ name, text, error })),
)('refuses a file: $error', ({ name, text, error }) => {
  const path = join(temporaryFolder(), name)
  writeFileSync(path, text)
  const read = () => readSopFiles([path], {}, libraryOf([]), config)
  expect(read).toThrow(InputError)
  expect(read).toThrow(error)
})

it('leaves secrets out of a runbook, and takes the shipped library as it is', () => {
  const path = join(temporaryFolder(), 'a.md')
  writeFileSync(path, '# High CPU\n- Log in with password=hunter22 and restart {component}.')
  const read = (...paths: string[]) => readSopFiles(paths, {}, libraryOf([]), config).files.map(({ sop }) => sop)
  expect(read(path)[0]?.next).toEqual(['Log in with password=<secret> and restart {component}.'])
  const files = readdirSync(LIBRARY).sort()
  expect(read(...files.map((file) => join(LIBRARY, file)))).toEqual(shipped().sops)
})

it('adds, versions, shows and removes a runbook', { timeout: 180_000 }, async () => {
  const home = temporaryFolder()
  const sop = (...args: string[]) => faultline(home, 'sop', ...args)
  writeFileSync(join(home, 'hot.md'), '# High CPU \x1b[2J\n1. Is traffic up?\n2. Stop the import.\n')
  expect((await sop('add', 'hot.md')).stdout).toContain('Added hot, version 1.')
  const shown = (await sop('show', 'hot')).stdout
  expect(shown).not.toContain('\x1b')
  writeFileSync(join(home, 'hot.yaml'), shown)
  expect((await sop('add', 'hot.yaml')).stdout).toContain('hot is unchanged.')
  expect((await sop('add', 'hot.yaml', '--component', 'cart')).stdout).toContain('version 2, in place of version 1')
  expect((await sop('list')).stdout).toMatch(/hot +cpu faults, cart +version 2/)
  await sop('remove', 'hot')
  expect((await sop('list')).stdout).not.toMatch(/^ +hot /m)
  expect(JSON.parse((await sop('show', 'hot@1', '--json')).stdout).sop.next).toEqual(['Stop the import.'])
  expect(await sop('remove', 'cpu')).toMatchObject({ code: 2, stderr: expect.stringContaining('is shipped') })
})

it('drafts from a recording, for a person to approve once', async () => {
  const home = temporaryFolder()
  const sop = (...args: string[]) => faultline(home, 'sop', ...args)
  expect((await sop('draft', TELEMETRY)).stdout).toContain('calls-to-prices')
  expect((await sop('approve', 'calls-to-prices')).stdout).toContain('is in use')
  expect((await sop('reject', 'calls-to-prices')).code).toBe(2)
})
