import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Lifetime } from '../../service/lifetime.js'

const PATIENCE_MS = 600_000
const POLL_MS = 50
/** Linux counts CPU time in hundredths of a second. */
const TICKS_PER_SECOND = 100

export const FAULTLINE = [process.execPath, 'dist/cli/main.js']
export const script = (name: string): string[] => [process.execPath, `dist/bench/speed/${name}.js`]

export interface Bench {
  lifetime: Lifetime
  /** Removed at the end. */
  folder: string
}

/** A process of its own, measured from outside, so that every contestant is measured in the same way. */
export class Program {
  readonly exited: Promise<void>
  private readonly pid: number | undefined
  private readonly logPath: string
  private readonly kill: () => boolean

  constructor(
    private readonly bench: Bench,
    command: string[],
    config?: object,
  ) {
    const home = mkdtempSync(join(bench.folder, 'program-'))
    const configPath = join(home, 'config.yaml')
    if (config) writeFileSync(configPath, JSON.stringify(config))
    this.logPath = join(home, 'log')
    const log = openSync(this.logPath, 'w')
    const [path = '', ...args] = config ? [...command, '--config', configPath] : command
    const child = spawn(path, args, { stdio: ['ignore', log, log], env: { ...process.env, FAULTLINE_HOME: home } })
    this.pid = child.pid
    this.kill = () => child.kill()
    this.exited = once(child, 'exit').then(([code]) => {
      if (code !== 0 && !child.killed) throw new Error(`${command.join(' ')} failed: ${this.output.slice(-2000)}`)
    })
    bench.lifetime.dependOn(this.exited)
    bench.lifetime.defer(() => this.stop())
  }

  get output(): string {
    return readFileSync(this.logPath, 'utf8')
  }

  /** Of all its threads, in user and system mode. */
  get cpuSeconds(): number {
    const [user, system] = this.read('stat').split(') ')[1]?.split(' ').slice(11) ?? []
    return (Number(user) + Number(system)) / TICKS_PER_SECOND
  }

  /** NaN once it has ended. */
  get peakMegabytes(): number {
    return Number(/VmHWM:\s*(\d+)/.exec(this.read('status'))?.[1]) / 1024
  }

  /** Waits for it to end by itself. */
  async finish(): Promise<{ seconds: number; peakMegabytes: number }> {
    const startMs = performance.now()
    let peakMegabytes = 0
    const watch = setInterval(() => {
      peakMegabytes = this.peakMegabytes || peakMegabytes
    }, POLL_MS)
    await this.bench.lifetime.during(this.exited).finally(() => clearInterval(watch))
    return { seconds: (performance.now() - startMs) / 1000, peakMegabytes }
  }

  async stop(): Promise<void> {
    this.kill()
    await this.exited.catch(() => {})
  }

  private read(file: string): string {
    try {
      return readFileSync(`/proc/${this.pid}/${file}`, 'utf8')
    } catch {
      return ''
    }
  }
}

export async function until(
  { lifetime }: Bench,
  what: string,
  isTrue: () => Promise<boolean> | boolean,
): Promise<void> {
  for (const deadlineMs = Date.now() + PATIENCE_MS; !(await isTrue()); await lifetime.during(sleep(POLL_MS))) {
    if (Date.now() > deadlineMs) throw new Error(`gave up waiting for ${what}`)
  }
}

/** A figure counts only if the work was done. */
export function check(what: string, found: number, expected: number): void {
  if (found !== expected) throw new Error(`${what}: ${found}, where ${expected} were expected`)
}

export const rounded = (value: number): number => Number(value.toPrecision(3))
