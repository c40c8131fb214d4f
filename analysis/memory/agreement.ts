import { sumOf } from '../collections.js'
import { LEAST_SCORE, type Recall } from './recall.js'
import { isTraffic, showsHarm } from './usual-range.js'

const MINUTE_MS = 60_000
/** A signal's weight is how many times its score has doubled since the least that counts, up to the most. */
const MOST_WEIGHT = 3
const HARM_FACTOR = 1.5
/** The weight that opens an incident, for an entity of up to 30 signals. It grows with the root of their number. */
const ENOUGH_WEIGHT = 4.75
const TYPICAL_SIGNALS = 30
/** How long one signal among many must stay far beyond its history: one that callers feel, and any other. */
const ALONE_MS = { felt: 5 * MINUTE_MS, other: 15 * MINUTE_MS }

function weightOf({ signal, score }: Recall): number {
  if (score <= LEAST_SCORE) return 0
  return Math.min(MOST_WEIGHT, Math.log2(score / LEAST_SCORE)) * (showsHarm(signal) ? HARM_FACTOR : 1)
}

function standsAlone({ signal, score, beyond }: Recall): boolean {
  const isFelt = showsHarm(signal) || isTraffic(signal)
  if (!beyond?.confirmed || score < (isFelt ? 1 : 2) * LEAST_SCORE) return false
  return beyond.forMs >= (isFelt ? ALONE_MS.felt : ALONE_MS.other)
}

/**
 * Of one entity's signals that have enough history, those that together are unusual enough for an incident, the most
 * unusual first; usually none. That takes half of its signals beyond their range, several far from their medians at
 * once, or one far beyond its range for minutes.
 */
export function unusualTogether(ready: readonly Recall[]): Recall[] {
  const beyond = ready.filter((recall) => recall.beyond?.confirmed)
  const enough = ENOUGH_WEIGHT * Math.sqrt(Math.max(1, ready.length / TYPICAL_SIGNALS))
  const agree = 2 * beyond.length >= ready.length || sumOf(ready, weightOf) >= enough || beyond.some(standsAlone)
  if (!agree) return []
  return ready.filter((recall) => recall.beyond?.confirmed || weightOf(recall)).sort((a, b) => b.score - a.score)
}
