import type { CounterReading } from '../../schemas/summary.js'
import { subtractBuckets } from './buckets.js'

export type Rise = Omit<CounterReading, 'timeUs'>

/** Two scrapers of one target may stamp their readings in the wrong order, if they are this close in time and value. */
const JITTER_US = 5_000_000
const JITTER_SHARE = 0.9

/** What a cumulative series gained between two readings. A fall means that it was reset and began again from zero. */
export function rise(earlier: CounterReading, later: CounterReading): Rise {
  if (later.observations < earlier.observations || later.value < earlier.value) {
    const [before, after] = [earlier.observations || earlier.value, later.observations || later.value]
    const isJitter = later.timeUs - earlier.timeUs <= JITTER_US && after >= before * JITTER_SHARE
    return isJitter ? { value: 0, observations: 0 } : later
  }
  const buckets = later.buckets && earlier.buckets && subtractBuckets(later.buckets, earlier.buckets)
  return { value: later.value - earlier.value, observations: later.observations - earlier.observations, buckets }
}
