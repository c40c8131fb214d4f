import type { Deviation } from '../deviations/deviation.js'
import { TRAITS } from '../deviations/traits.js'
import { ramp } from '../statistics.js'
import type { CallGraph } from './call-graph.js'
import { harmOf } from './signs.js'
import { explain, type Sign, type Suspect } from './suspect.js'

/** Even a well explained symptom keeps a little weight, in case the explanation is wrong. */
const MOST_EXPLAINED = 0.85

const spreadOf = (sign: Sign): string => TRAITS[sign.deviation.signal.role].spreads

/** Whether the cause was there in time, give or take a window: nothing is caused by what comes later. */
function precedes(cause: Deviation, symptom: Deviation): boolean {
  const second = symptom.stretch[0]
  const slackMs = second ? 2 * (second.endMs - second.startMs) : 0
  return cause.sinceMs <= symptom.sinceMs + Math.max(slackMs, 60_000)
}

/** How far a dependency's sign accounts for a sign of one of its callers, from 0 to 1. */
function accountsFor(cause: Sign, symptom: Sign): number {
  const [a, b] = [cause.deviation, symptom.deviation]
  if (!precedes(a, b)) return 0
  if (a.signal.modality === 'metric' && a.signal.name === b.signal.name && a.signal.role === b.signal.role) {
    // The same measure on both: the dependency has to have done a comparable amount of harm.
    return ramp(harmOf(a) / harmOf(b), 0.1, 0.5) * ramp(a.strength / b.strength, 0.1, 0.4)
  }
  const passesOn = spreadOf(cause) === spreadOf(symptom) || spreadOf(cause) === 'none'
  if (!passesOn || (a.signal.modality === 'metric' && spreadOf(cause) !== 'none')) return 0
  return ramp(cause.trouble / symptom.trouble, 0.3, 0.7)
}

/** Marks the signs that something further down the call graph accounts for. */
export function explainSymptoms(suspects: ReadonlyMap<string, Suspect>, graph: CallGraph): void {
  for (const suspect of suspects.values()) {
    const symptoms = suspect.signs.filter((sign) => spreadOf(sign) !== 'none')
    if (symptoms.length === 0) continue
    for (const name of graph.dependenciesOf(suspect.name)) {
      for (const cause of suspects.get(name)?.signs ?? []) {
        for (const symptom of symptoms) explain(symptom, MOST_EXPLAINED * accountsFor(cause, symptom), name)
      }
    }
  }
}
