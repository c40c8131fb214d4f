import { best } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import { spreadOf } from '../deviations/traits.js'
import { ramp } from '../statistics.js'
import type { CallGraph } from './call-graph.js'
import { outlasts, precedes } from './order.js'
import { explain, MOST_EXPLAINED, type Sign, type Suspect } from './suspect.js'

/** An explanation that no call graph backs is only a guess. */
const MOST_GUESSED = 0.5
/** A delay this long may well make its callers give up. */
const TIMEOUT_MS = 1000

const reachOf = (sign: Sign): string => spreadOf(sign.deviation.signal.role)

/** No dependency can be to blame for what a span did before it had called any. */
const mayBeSymptom = (sign: Sign): boolean =>
  reachOf(sign) !== 'none' &&
  !(sign.deviation.signal.role === 'call-sequence' && sign.deviation.signal.step?.after === '')

const sameMeasure = (a: Deviation, b: Deviation): boolean =>
  a.signal.modality === 'metric' && a.signal.name === b.signal.name && a.signal.role === b.signal.role

const isSpanDelay = ({ signal }: Deviation): boolean => signal.modality === 'trace' && signal.unit === 'ms'

/** Whether a dependency's sign is of a kind and a size to account for a sign in one of its callers, from 0 to 1. */
function isEnoughFor(cause: Sign, symptom: Sign): number {
  const [a, b] = [cause.deviation, symptom.deviation]
  const comparableHarm = ramp(a.harm / b.harm, 0.1, 0.5)
  if (sameMeasure(a, b)) return comparableHarm * ramp(a.strength / b.strength, 0.1, 0.4)
  const comparableTrouble = ramp(cause.trouble / symptom.trouble, 0.3, 0.7)
  if (isSpanDelay(a)) {
    if (isSpanDelay(b)) return comparableTrouble * ramp(a.harm / b.harm, 0.02, 0.1)
    return comparableTrouble * (reachOf(symptom) === 'failure' ? ramp(a.observed, TIMEOUT_MS / 4, TIMEOUT_MS) : 1)
  }
  if (reachOf(cause) === 'none') return comparableTrouble
  if (reachOf(cause) !== reachOf(symptom)) return 0
  const areMetrics = [a, b].map(({ signal }) => signal.modality === 'metric')
  if (reachOf(cause) === 'failure')
    return areMetrics[0] ? comparableTrouble : comparableHarm * ramp(cause.trouble / symptom.trouble, 0.15, 0.5)
  // Two different latency metrics may be in different units, or different percentiles.
  return areMetrics.every(Boolean) ? 0 : comparableTrouble
}

function accountsFor(cause: Sign, symptom: Sign): number {
  if (!precedes(cause.deviation, symptom.deviation)) return 0
  return isEnoughFor(cause, symptom) * ramp(outlasts(cause.deviation, symptom.deviation), 0.3, 0.6)
}

/**
 * With no call graph, a service may still be waiting for another: if that one is normally quicker, as anything that it
 * waits for must be, and has been delayed by a comparable time.
 */
function mayAccountFor({ deviation: a }: Sign, { deviation: b }: Sign): number {
  if (a.signal.role !== 'latency' || !sameMeasure(a, b) || !precedes(a, b) || a.effect <= b.effect) return 0
  return a.baseline < b.baseline ? ramp((a.observed - a.baseline) / (b.observed - b.baseline), 0.03, 0.2) : 0
}

/** Marks the signs that something further down the call graph accounts for. */
export function explainSymptoms(suspects: ReadonlyMap<string, Suspect>, graph: CallGraph): void {
  const unplaced = [...suspects.keys()].filter((name) => !graph.has(name))
  for (const suspect of suspects.values()) {
    const symptoms = suspect.signs.filter(mayBeSymptom)
    const placed = graph.has(suspect.name)
    for (const name of placed ? graph.dependenciesOf(suspect.name) : unplaced) {
      for (const cause of suspects.get(name)?.signs ?? []) {
        for (const symptom of symptoms) {
          const share = placed
            ? MOST_EXPLAINED * accountsFor(cause, symptom)
            : MOST_GUESSED * mayAccountFor(cause, symptom)
          explain(symptom, share, name)
        }
      }
    }
    // Delays become timeouts and failures become retries, so what explains the main symptom explains the lesser ones.
    const worst = Math.max(...symptoms.map((sign) => sign.trouble))
    const main = best(
      symptoms.filter((sign) => sign.trouble >= worst / 2),
      (sign) => sign.explained,
    )
    if (main?.explainedBy) for (const symptom of symptoms) explain(symptom, main.explained, main.explainedBy)
  }
}
