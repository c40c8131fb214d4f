import type { CounterReading } from '../../schemas/summary.js'

/** What a cumulative series gained between two readings. A fall means that it was reset and began again from zero. */
export function rise(earlier: CounterReading, later: CounterReading): Omit<CounterReading, 'timeUs'> {
  if (later.observations < earlier.observations || later.value < earlier.value) return later
  return { value: later.value - earlier.value, observations: later.observations - earlier.observations }
}
