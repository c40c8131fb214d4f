import { blamed } from '../../../schemas/diagnosis.js'
import type { Sop, SopTrial } from '../../../schemas/sop.js'
import { runCheck } from '../../tools/check.js'
import { ancestorsOf, type Library } from '../library.js'
import { fits } from '../match.js'
import { compileByRule } from '../plan.js'
import type { PastRun } from './past-runs.js'

/** Tries an SOP on each incident's first suspect. It reads the diagnosis's evidence, which outlives the windows. */
export function trySop(sop: Sop, library: Library, runs: readonly PastRun[]): SopTrial {
  const line = [sop, ...ancestorsOf(sop, library).flatMap((name) => library.get(name)?.sop ?? [])]
  const plan = compileByRule(sop)
  const trial = { incidents: runs.length, fitted: 0, found: 0, confirmed: 0, refuted: 0 }
  for (const { diagnosis, feedback } of runs) {
    const [cause] = diagnosis.causes
    if (!cause) continue
    const telemetry = { ...diagnosis, suspect: blamed(cause) }
    if (!line.every((one) => fits(one, cause.family, telemetry))) continue
    trial.fitted++
    if (plan.some(({ check }) => runCheck(check, telemetry).outcome === 'found')) trial.found++
    if (feedback) trial[feedback.cause?.name === telemetry.suspect ? 'confirmed' : 'refuted']++
  }
  return trial
}
