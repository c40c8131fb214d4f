import type { Evidence } from '../../schemas/diagnosis.js'
import type { Finding, Work } from '../../schemas/sop-flow.js'
import type { Holder } from '../evidence/evidence-builder.js'
import { describeCheck, runCheck, type Telemetry } from '../tools/check.js'
import { fillIn } from './advice.js'

/** How much evidence one flow may add to a case file. */
const MAX_ADDED_EVIDENCE = 12

export interface PlanResult {
  findings: Finding[]
  /** The facts that were not yet evidence, each with an id and the query that found it. */
  added: Evidence[]
  /** The advice that applies, given the findings. */
  advice: string[]
}

function freeId(evidence: readonly Evidence[]): string {
  let number = evidence.length + 1
  while (evidence.some(({ id }) => id === `e${number}`)) number++
  return `e${number}`
}

export function runPlan({ sop, plan }: Pick<Work, 'sop' | 'plan'>, suspect: Holder, telemetry: Telemetry): PlanResult {
  const evidence = [...telemetry.evidence]
  const advice: string[] = []
  const findings = plan.map(({ step, check }): Finding => {
    const query = describeCheck(check, telemetry.suspect)
    const reading = runCheck(check, { ...telemetry, evidence })
    const ids = reading.facts.flatMap((fact) => {
      if (evidence.includes(fact)) return fact.id
      if (evidence.filter((item) => item.query).length >= MAX_ADDED_EVIDENCE) return []
      const id = freeId(evidence)
      evidence.push({ ...fact, id, query })
      return id
    })
    const { ifFound, ifNormal } = sop.steps[step - 1] ?? {}
    if (reading.outcome === 'found') advice.push(...fillIn(ifFound, suspect, reading))
    if (reading.outcome === 'normal') advice.push(...fillIn(ifNormal, suspect))
    return { step, query, outcome: reading.outcome, text: reading.text, evidence: ids }
  })
  return { findings, added: evidence.slice(telemetry.evidence.length), advice }
}

export function describeFinding({ query, outcome, text, evidence }: Finding): string {
  return `${query} → ${outcome}: ${text}${evidence.length > 0 ? ` [${evidence.join(', ')}]` : ''}.`
}
