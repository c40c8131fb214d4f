import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import type { Order, Ready, ServiceSettings } from './messages.js'

/** The parent's handle on one service process. */
export class ServiceHandle {
  readonly ready: Promise<Ready>
  readonly #name: string
  readonly #child: ChildProcess
  readonly #exited: Promise<unknown>
  // The process answers in order.
  readonly #waiting: ((ready: Ready) => void)[] = []

  constructor(settings: ServiceSettings) {
    this.#name = settings.name
    this.#child = fork(new URL('./process.js', import.meta.url), [JSON.stringify(settings)], {
      // A small young generation lets memory level off early instead of climbing for minutes.
      execArgv: ['--max-semi-space-size=2'],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    })
    this.#exited = Promise.allSettled([once(this.#child, 'exit')])
    this.#child.on('message', (ready: Ready) => this.#waiting.shift()?.(ready))
    this.ready = this.#nextAnswer()
  }

  async send(order: Order): Promise<void> {
    // A failed send means that the process is gone, which #nextAnswer reports.
    this.#child.send(order, () => {})
    await this.#nextAnswer()
  }

  async stop(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect()
    await this.#exited
  }

  #nextAnswer(): Promise<Ready> {
    return new Promise((resolve, reject) => {
      this.#waiting.push(resolve)
      this.#exited.then(() => reject(new Error(`the shop's ${this.#name} service is not running`)))
    })
  }
}
