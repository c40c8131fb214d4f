import { spawn } from 'node:child_process'
import { expect, vi } from 'vitest'

const MAIN = 'dist/cli/main.js'

export const until = <Result>(check: () => Result | Promise<Result>) =>
  vi.waitFor(check, { timeout: 240_000, interval: 100 })

function startProcess(roles: string, env: NodeJS.ProcessEnv, journal: string[]) {
  const child = spawn(process.execPath, [MAIN, 'run', '--port', '0', '--roles', roles], { env })
  let stderr = ''
  child.stderr.setEncoding('utf8').on('data', (text) => {
    stderr += text
    journal.push(`${roles}[${child.pid}] ${text.trimEnd()}`)
  })
  return {
    roles,
    url: () => /"url":"(.+?)"/.exec(stderr)?.[1],
    exitCode: () => child.exitCode,
    async end(signal: NodeJS.Signals) {
      child.kill(signal)
      await until(() =>
        expect(child.exitCode ?? child.signalCode, `${roles} outlived ${signal}`).not.toBeNull(),
      ).finally(() => child.kill('SIGKILL'))
      return child.exitCode
    },
  }
}

/** The `faultline run` processes of one installation. None is restarted unasked: each must outlive its servers. */
export class Fleet {
  /** Their logs, and whatever else is noted, in order. */
  readonly journal: string[] = []
  private processes: ReturnType<typeof startProcess>[] = []

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  start(roles: string) {
    this.processes.push(startProcess(roles, this.env, this.journal))
  }

  count(roles: string) {
    return this.processes.filter((each) => each.roles === roles).length
  }

  /** Ends the oldest with these roles, and gives its exit code. */
  end(roles: string, signal: NodeJS.Signals) {
    const oldest = this.processes.find((each) => each.roles === roles)
    this.processes = this.processes.filter((each) => each !== oldest)
    return oldest.end(signal)
  }

  endAll(signal: NodeJS.Signals) {
    return Promise.all(this.processes.splice(0).map((each) => each.end(signal)))
  }

  async ready() {
    for (const each of this.processes) {
      await until(async () => {
        if (each.exitCode() === null)
          expect(await (await fetch(`${each.url()}/readyz`)).json()).toMatchObject({ waitingFor: [] })
      })
      expect(each.exitCode(), `${each.roles} ended by itself`).toBeNull()
    }
  }

  async get(roles: string, path: string) {
    return (await fetch(this.processes.find((each) => each.roles === roles).url() + path)).json()
  }
}
