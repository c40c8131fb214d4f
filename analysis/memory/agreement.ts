import { sumOf } from '../collections.js'
import type { Recall } from './recall.js'
import { isTraffic, showsHarm } from './usual-range.js'

const MINUTE_MS = 60_000
/** A signal's weight is how many times its score has doubled since this one, up to the most. */
const LEAST_SCORE = 2
const MOST_WEIGHT = 3
const HARM_FACTOR = 1.5
/** The weight that opens an incident, for an entity of up to 30 signals. It grows with the root of their number. */
const ENOUGH_WEIGHT = 5
const TYPICAL_SIGNALS = 30
/** How long one signal among many must stay far beyond its history: one that callers feel, and any other. */
const ALONE_MS = { felt: 5 * MINUTE_MS, other: 15 * MINUTE_MS }
const SETTLED_MS = 30 * MINUTE_MS
const SETTLED_READINGS = 3

function weightOf({ signal, score }: Recall): number {
  if (score <= LEAST_SCORE) return 0
  return Math.min(MOST_WEIGHT, Math.log2(score / LEAST_SCORE)) * (showsHarm(signal) ? HARM_FACTOR : 1)
}

function standsAlone({ signal, score, beyond }: Recall, nowMs: number): boolean {
  const isFelt = showsHarm(signal) || isTraffic(signal)
  if (!beyond?.confirmed || score < (isFelt ? 1 : 2) * LEAST_SCORE) return false
  return nowMs - beyond.sinceMs >= (isFelt ? ALONE_MS.felt : ALONE_MS.other)
}

/**
 * Of the recalls of all of one entity's signals, those that together are unusual enough for an incident, the most
 * unusual first; usually none. That takes half of its signals beyond their range, several far from their medians at
 * once, or one far beyond its range for minutes.
 */
export function unusualTogether(recalls: readonly Recall[], nowMs: number): Recall[] {
  const ready = recalls.filter((recall) => recall.ready)
  const beyond = ready.filter((recall) => recall.beyond?.confirmed)
  const enough = ENOUGH_WEIGHT * Math.sqrt(Math.max(1, ready.length / TYPICAL_SIGNALS))
  const agree =
    2 * beyond.length >= ready.length ||
    sumOf(ready, weightOf) >= enough ||
    beyond.some((recall) => standsAlone(recall, nowMs))
  if (!agree) return []
  return ready.filter((recall) => recall.beyond?.confirmed || weightOf(recall)).sort((a, b) => b.score - a.score)
}

/** Whether an entity's incident is over, given when its signals were last unusual together. */
export function hasSettled(recalls: readonly Recall[], lastUnusualMs: number, nowMs: number): boolean {
  const stepMs = recalls.reduce((least, recall) => Math.min(least, recall.stepMs), Infinity)
  return nowMs - lastUnusualMs >= Math.max(SETTLED_MS, recalls.length ? SETTLED_READINGS * stepMs : 0)
}
