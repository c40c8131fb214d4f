import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { lastLines } from '../../io/install.js'
import { EnvironmentError } from '../../schemas/errors.js'

export const LOOPBACK = '127.0.0.1'

const START_TIMEOUT_MS = 180_000
const STOP_TIMEOUT_MS = 30_000
const POLL_MS = 50
const ATTEMPTS = 3
const RETRY_PAUSE_MS = 2000

// The shell ends the server when its standard input closes, which happens however Faultline ends, SIGKILL included.
const TETHER = `exec 3<&0
"$@" </dev/null & server=$!
(read -r line <&3; kill $server) & watcher=$!
wait $server; kill $watcher 2>/dev/null`

export interface LocalService {
  /** host:port */
  address: string
  /** Settles when the server has ended, whether or not it was asked to. */
  ended: Promise<void>
  logPath: string
  stop(): Promise<void>
  /** Ends it with SIGKILL. */
  kill(): Promise<void>
}

interface Launch {
  address: string
  command: string[]
  env?: NodeJS.ProcessEnv
  isReady(log: string): boolean
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK)
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

async function launch({ address, command, env, isReady }: Launch, logPath: string): Promise<LocalService | undefined> {
  const log = openSync(logPath, 'w')
  // Its own process group keeps Ctrl-C from ending the server before its clients have left.
  const shell = spawn('/bin/sh', ['-c', TETHER, 'sh', ...command], {
    detached: true,
    stdio: ['pipe', log, log],
    env: { ...process.env, ...env },
  })
  closeSync(log)
  let running = true
  const ended = once(shell, 'exit').then(() => {
    running = false
  })
  const kill = async (): Promise<void> => {
    if (running && shell.pid) process.kill(-shell.pid, 'SIGKILL')
    await ended
  }
  const stop = async (): Promise<void> => {
    shell.stdin?.destroy()
    const timer = setTimeout(kill, STOP_TIMEOUT_MS)
    await ended
    clearTimeout(timer)
  }
  for (const deadline = Date.now() + START_TIMEOUT_MS; running && Date.now() < deadline; await sleep(POLL_MS)) {
    if (isReady(readFileSync(logPath, 'utf8'))) return { address, ended, logPath, stop, kill }
  }
  await stop()
  return undefined
}

/** It tries again because another program may take the port first, or a killed run's server may still be closing. */
export async function startService(
  name: string,
  logPath: string,
  prepare: () => Promise<Launch>,
): Promise<LocalService> {
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    if (attempt > 1) await sleep(RETRY_PAUSE_MS)
    const service = await launch(await prepare(), logPath)
    if (service) return service
  }
  throw new EnvironmentError(`${name} did not start. ${logPath} ends:\n${lastLines(readFileSync(logPath, 'utf8'))}`)
}
