import { findTypes } from '../activities/agents/diagnoser.js'
import { findOnset } from '../activities/agents/onset.js'
import { groupBy } from '../analysis/collections.js'
import type { Candidate, CaseFile } from '../schemas/case-file.js'
import { blamed, type Diagnosis } from '../schemas/diagnosis.js'
import type { Brief } from '../schemas/team.js'

/** The evidence was numbered suspect by suspect, so the ranking can be read back from it. */
function candidatesOf({ evidence, dismissed = [] }: Diagnosis): Candidate[] {
  const scanned = evidence.filter((fact) => fact.query === undefined && !dismissed.includes(blamed(fact)))
  return [...groupBy(scanned, blamed)].map(([name, facts]) => ({
    component: facts[0]?.component ?? name,
    service: facts[0]?.service,
    score: 0,
    evidence: facts.map(({ id }) => id),
  }))
}

/** What the experts were given, rebuilt from the diagnosis, which outlives the windows that it was made from. */
export function briefOf(diagnosis: Diagnosis): Brief {
  const { environment, startedAt, asOf, causes, ruledOut, precedents, dismissed = [] } = diagnosis
  const { evidence, calls, changes, missing, degraded, severity } = diagnosis
  const caseFile: CaseFile = {
    scope: { environment, fromMs: Date.parse(startedAt), toMs: Date.parse(asOf) },
    candidates: candidatesOf(diagnosis),
    ...{ evidence, calls, changes, missing, degraded, severity, impact: [], steps: [] },
  }
  const root = { roots: causes, ruledOut, steps: [] }
  const findings = { onset: findOnset(caseFile), type: findTypes(caseFile), root }
  return { caseFile, findings, dismissed, lessons: precedents.map(({ lesson }) => lesson) }
}
