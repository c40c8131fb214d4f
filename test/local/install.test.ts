import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { installOnce, NotInstalledError } from '../../io/install.js'
import { installKafka } from '../../service/local/kafka-install.js'

let cache: string
beforeEach(() => {
  cache = mkdtempSync(join(tmpdir(), 'faultline-cache-'))
  vi.stubEnv('FAULTLINE_CACHE', cache)
})
afterEach(() => {
  vi.unstubAllEnvs()
  rmSync(cache, { recursive: true })
})

it('installs once, and leaves nothing of an install that failed', async () => {
  const build = vi.fn(async (scratch: string) => {
    writeFileSync(join(scratch, 'program'), 'built')
    return join(scratch, 'program')
  })
  const failing = (scratch: string) => build(scratch).then(() => Promise.reject(new Error('no network')))
  await expect(installOnce('tool', failing)).rejects.toThrow('no network')
  expect(readdirSync(cache)).toEqual([])
  await installOnce('tool', build)
  expect(readFileSync(await installOnce('tool', build), 'utf8')).toBe('built')
  expect([build.mock.calls.length, readdirSync(cache)]).toEqual([2, ['tool']])
})

it('says what to install when there is no Java', async () => {
  vi.stubEnv('PATH', cache)
  vi.stubEnv('JAVA_HOME', '')
  await expect(installKafka()).rejects.toThrow(NotInstalledError)
  await expect(installKafka()).rejects.toThrow(/no java on PATH\nInstall Java 17 or later and Maven/)
})
