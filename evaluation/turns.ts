import { EventEmitter, once } from 'node:events'

/** Lets concurrent tasks take their steps one at a time, in a given order. */
export class Turns<Step> {
  private readonly changes = new EventEmitter().setMaxListeners(0)
  private taken = 0
  private failure?: { error: unknown }

  constructor(private readonly order: readonly Step[]) {}

  /** Resolves once every earlier step has been taken. */
  async waitFor(step: Step | undefined): Promise<void> {
    while (!this.failure && this.order[this.taken] !== step) await once(this.changes, 'change')
    this.throwIfAbandoned()
  }

  next(): void {
    this.taken++
    this.changes.emit('change')
  }

  /** Fails every task that waits, so that each can clean up. */
  abandon(error: unknown): void {
    this.failure ??= { error }
    this.changes.emit('change')
  }

  throwIfAbandoned(): void {
    if (this.failure) throw this.failure.error
  }
}
