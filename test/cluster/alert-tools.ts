import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished } from 'vitest'
import { findOnPath, NotInstalledError } from '../../io/install.js'
import { skipOrFail } from '../skipping.js'
import { eventually } from './installation.js'
import { kafkaAddress } from './services.js'

function required(name: string, ...otherNames: string[]): string {
  return findOnPath(name, ...otherNames) ?? skipOrFail(new NotInstalledError(`${name} is not on PATH`)) ?? ''
}

export const ALERTMANAGER = required('alertmanager', 'prometheus-alertmanager')
export const KCAT = required('kcat')

/** Stops the child when the test ends, and gives what it has printed so far. */
export function supervise(child: ChildProcess): () => string {
  let output = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on('data', (text) => {
      output += text
    })
  }
  const exited = once(child, 'exit')
  onTestFinished(async () => void (await Promise.all([child.kill(), exited])))
  return () => output
}

/** A real Alertmanager on a loopback address, with no gossip, that sends every alert to `webhook`. */
export async function startAlertmanager(folder: string, address: string, webhook: string): Promise<void> {
  const route = { receiver: 'faultline', group_by: ['...'], group_wait: '0s', group_interval: '1s' }
  const receivers = [{ name: 'faultline', webhook_configs: [{ url: webhook, send_resolved: true }] }]
  const file = join(folder, 'alertmanager.json')
  writeFileSync(file, JSON.stringify({ route, receivers }))
  const flags = [`--config.file=${file}`, `--storage.path=${folder}/alertmanager`, `--web.listen-address=${address}`]
  const output = supervise(spawn(ALERTMANAGER, [...flags, '--cluster.listen-address=']))
  await eventually(async () => expect((await fetch(`http://${address}/-/ready`)).status, output()).toBe(200))
}

export async function kcat(args: string[], input = ''): Promise<Buffer> {
  const running = promisify(execFile)(KCAT, ['-b', kafkaAddress, '-q', ...args], {
    encoding: 'buffer',
    maxBuffer: 2 ** 26,
  })
  running.child.stdin?.end(input)
  return (await running).stdout
}
