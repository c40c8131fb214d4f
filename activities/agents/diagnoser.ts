import { best } from '../../analysis/collections.js'
import { plainRuleFor } from '../../analysis/findings/findings.js'
import type { CaseFile, TypeFinding } from '../../schemas/case-file.js'
import { cited } from './citations.js'

/** The Failure Diagnoser: what kind of failure each candidate shows. */
export function findTypes(caseFile: CaseFile): TypeFinding {
  const types = caseFile.candidates.map(({ component, evidence, failures = [] }) => {
    const named = failures.filter((failure) => failure.evidence.some((id) => evidence.includes(id)))
    // Evidence that an SOP found, or that an earlier release gathered, comes with no failure.
    const byRole = cited(caseFile, evidence).map(({ id, role, direction, strength }) => {
      const { family, type, reason, rank } = plainRuleFor(role, direction)
      return { family, type, reason, weight: rank * strength, advice: [], evidence: [id] }
    })
    const found = best(named.length ? named : byRole, ({ weight }) => weight)
    if (!found)
      return { component, family: 'unknown' as const, type: 'unusual behaviour', evidence: evidence.slice(0, 1) }
    const { family, type, reason } = found
    return { component, family, type, ...(reason && { reason }), evidence: found.evidence.slice(0, 1) }
  })
  const steps = types.slice(0, 1).map(({ component, type, evidence }) => ({
    agent: 'diagnoser',
    action: `classify the signs in ${component}, by rule`,
    observation: `${type}: ${cited(caseFile, evidence)
      .map((item) => `${item.text} [${item.id}]`)
      .join('; ')}`,
  }))
  return { types, steps }
}
