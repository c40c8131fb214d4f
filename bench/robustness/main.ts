// Shows how far the accuracy depends on the exact data and the exact weights: npm run bench:robustness -- DIR

import type { Outcome } from '../../evaluation/cases.js'
import { figuresOf } from '../../evaluation/figures.js'
import { loadLabelled } from '../../evaluation/labelled.js'
import { attempt, varyWeights } from './engine.js'
import { type Disturbance, disturbances, summarizeEach } from './telemetry.js'

const ONSET_TOLERANCE_MS = 60_000
const SHORT_HISTORY_WINDOWS = 10

interface Variant {
  name: string
  /** Of the weights, if they are varied. */
  seed?: number
  disturbance: Disturbance
  history?: number
}

const [root] = process.argv.slice(2)
if (!root) throw new Error('usage: npm run bench:robustness -- DIR, where DIR holds labelled recordings')

const variants: Variant[] = [
  { name: 'as recorded', disturbance: 'none' },
  { name: 'half of the traces', disturbance: 'thinned' },
  { name: 'metrics with 20% noise', disturbance: 'noisy' },
  { name: `${SHORT_HISTORY_WINDOWS} windows of history`, disturbance: 'none', history: SHORT_HISTORY_WINDOWS },
]
for (const seed of [1, 2, 3]) variants.push({ name: `weights ±25%, seed ${seed}`, seed, disturbance: 'none' })

const results = variants.map((variant) => ({ ...variant, ranges: [] as Outcome[], streams: [] as Outcome[] }))
for (const recording of loadLabelled(root, false)) {
  console.error(recording.folder)
  const summaries = await summarizeEach(recording.exercise, disturbances())
  for (const { seed, disturbance, history, ranges, streams } of results) {
    varyWeights(seed)
    const outcomes = await attempt(recording, summaries[disturbance], history)
    ranges.push(outcomes.ranges)
    if (outcomes.stream) streams.push(outcomes.stream)
  }
}

const rows = results.map(({ name, ranges, streams }) => {
  const { top1, top3, family } = figuresOf(ranges, ONSET_TOLERANCE_MS)
  const stream = figuresOf(streams, ONSET_TOLERANCE_MS)
  const figures = {
    top1,
    top3,
    family,
    detected: stream.detected,
    streamTop1: stream.top1,
    unmatched: stream.unmatched,
    falseAlarmsPerHour: stream.falseAlarmsPerHour,
  }
  return [
    name,
    Object.fromEntries(
      Object.entries(figures).flatMap(([key, figure]) =>
        typeof figure === 'number' ? [[key, Number(figure.toFixed(2))]] : [],
      ),
    ),
  ]
})
console.table(Object.fromEntries(rows))
