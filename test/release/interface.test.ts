import { execFile } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { resolve } from 'node:path'
import { promisify } from 'node:util'
import { Command } from 'commander'
import { expect, test } from 'vitest'
import { loadConfig } from '../../io/config.js'
import { faultline } from '../cli/faultline.js'
import { fixture, fixturePath, jsonFixture, temporaryHome } from './fixtures.js'
import { commandLines } from './observe.mjs'

test('a configuration that sets every key of the release means what it did', () => {
  expect(loadConfig(fixturePath('config.yaml'))).toMatchObject(jsonFixture('config.json'))
})

test('every command, argument, flag and choice of the release is there', async () => {
  const released = String(fixture('commands.txt')).trim().split('\n')
  const program = new Command('faultline')
  for (const file of readdirSync('cli/commands')) (await import(resolve('cli/commands', file))).register?.(program)
  const lines = commandLines(program)
  expect(released.filter((line) => !lines.includes(line))).toEqual([])

  const { stdout: help } = await faultline(temporaryHome(), '--help')
  for (const name of new Set(released.flatMap((line) => line.split(' ')[1] ?? [])))
    expect(help).toContain(`\n  ${name} `)
})

test("a program written against the release's types compiles", async () => {
  const flags = ['--ignoreConfig', '--noEmit', '--checkJs', '--strict', '--skipLibCheck', '--module', 'nodenext']
  const compiled = promisify(execFile)('npx', ['tsc', ...flags, '--types', 'node', fixturePath('subscriber.mjs')])
  expect((await compiled.catch((failure) => failure)).stdout).toBe('')
})
