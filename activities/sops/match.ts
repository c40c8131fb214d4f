import { matchesWildcard } from '../../analysis/wildcard.js'
import { blamed, type Family } from '../../schemas/diagnosis.js'
import type { Sop } from '../../schemas/sop.js'
import type { FlowSuspect, Work } from '../../schemas/sop-flow.js'
import { runCheck, type Telemetry } from '../tools/check.js'
import { fillIn } from './advice.js'
import { ancestorsOf, type Library, shipped } from './library.js'

/** A team's own SOP outranks any shipped one. */
const OWN_SPECIFICITY = 10

/** The shipped SOPs for a family are about a process that runs, and would mislead about a pod that cannot be scheduled. */
function isSuperseded(sop: Sop, { suspect, evidence }: Telemetry): boolean {
  const lead = evidence.find((item) => blamed(item) === suspect)
  return lead?.role === 'cluster-fault' && shipped().sops.includes(sop)
}

export function fits(sop: Sop, likely: Family, telemetry: Telemetry): boolean {
  const { family, components, when } = sop
  return (
    (family === undefined || (family === likely && !isSuperseded(sop, telemetry))) &&
    (!components?.length || components.some((pattern) => matchesWildcard(pattern, telemetry.suspect))) &&
    (!when?.length || when.some((check) => runCheck(check, telemetry).outcome === 'found'))
  )
}

export function workOn(sop: Sop, suspect: FlowSuspect, standing: Pick<Work, 'specificity' | 'own' | 'borneOut'>): Work {
  return {
    ...{ suspect: suspect.name, sop, ...standing, status: 'matched', plan: [], findings: [] },
    advice: sop.next.flatMap((advice) => fillIn(advice, suspect)),
  }
}

/** The SOPs that fit now and have not been matched yet: those with no parent, and those whose parent has run. */
export function newMatches(
  library: Library,
  suspect: FlowSuspect,
  likely: Family,
  work: readonly Work[],
  telemetry: Telemetry,
): Work[] {
  const begun = new Map(work.filter((one) => one.suspect === suspect.name).map((one) => [one.sop.name, one]))
  return [...library.values()]
    .flatMap(({ sop, stored }) => {
      const parent = begun.get(sop.parent ?? '')
      const isDue = sop.parent === undefined || parent?.status === 'run' || parent?.status === 'observed'
      if (begun.has(sop.name) || !isDue || !fits(sop, likely, telemetry)) return []
      const specificity = ancestorsOf(sop, library).length + (stored ? OWN_SPECIFICITY : 0)
      const borneOut = (parent?.borneOut ?? true) && (sop.family ?? suspect.family) === suspect.family
      return workOn(sop, suspect, { specificity, own: stored !== undefined, borneOut })
    })
    .sort((a, b) => b.specificity - a.specificity)
}
