import { DateTime } from 'luxon'
import { onsetOf } from '../../../offline/intent/failures.js'
import type { Diagnosis } from '../../../schemas/diagnosis.js'
import { BENCHMARK_ZONE } from '../benchmark.js'
import { closestTerm } from '../vocabulary.js'
import { type Failure, TIME_FORMAT } from './score.js'
import type { System } from './systems.js'

/** Words the best causes that the system's list allows. With no known system, they keep Faultline's own words. */
export function predictionOf(diagnosis: Diagnosis, failures: number, system?: System): string {
  const allowed = diagnosis.causes.flatMap((cause): Failure | [] => {
    const component = [cause.component, cause.service].find((name) => name && (system?.components.test(name) ?? true))
    if (!component) return []
    const onset = DateTime.fromISO(onsetOf(diagnosis, cause), { zone: BENCHMARK_ZONE })
    return {
      'root cause occurrence datetime': onset.toFormat(TIME_FORMAT),
      'root cause component': component,
      'root cause reason': closestTerm(system?.reasonsFor(component) ?? [], cause, diagnosis),
    }
  })
  // The wrong number of failures would score nothing, so an empty one stands in for each that was not found.
  const numbered = Array.from({ length: failures }, (_, index) => [index + 1, allowed[index] ?? {}])
  return JSON.stringify(Object.fromEntries(numbered), null, 4)
}
