import { setTimeout as sleep } from 'node:timers/promises'
import type { FaultName } from '../names.js'
import { integerBetween, type Random } from '../random.js'

// Two thirds of one core at most, so that the machine stays usable and the service still answers.
const BURN_MS = 40
const REST_MS = 20
const SLOW_MS = [250, 450] as const
const FAILING_SHARE = 0.6

/** The faults that are switched on in this process. */
export class Faults {
  readonly #active = new Set<FaultName>()
  readonly #random: Random
  #burner: NodeJS.Timeout | undefined

  constructor(random: Random) {
    this.#random = random
  }

  set(fault: FaultName, on: boolean): void {
    if (on) this.#active.add(fault)
    else this.#active.delete(fault)
    clearTimeout(this.#burner)
    this.#burn()
  }

  /** Delays or fails the request that is being served. */
  async disturb(): Promise<void> {
    if (this.#active.has('slow')) await sleep(integerBetween(this.#random, ...SLOW_MS))
    if (this.#active.has('errors') && this.#random() < FAILING_SHARE) {
      throw new TypeError("Cannot read properties of undefined (reading 'currency')")
    }
  }

  #burn(): void {
    if (!this.#active.has('cpu')) return
    const untilMs = performance.now() + BURN_MS
    while (performance.now() < untilMs);
    this.#burner = setTimeout(() => this.#burn(), REST_MS)
  }
}
