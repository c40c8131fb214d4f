import type { CaseFile } from '../schemas/case-file.js'
import { blamed } from '../schemas/diagnosis.js'

/** The case as it stands once a person has said that these were not the cause. Their evidence stays, as context. */
export function withoutDismissed(caseFile: CaseFile, dismissed: readonly string[]): CaseFile {
  if (dismissed.length === 0) return caseFile
  const candidates = caseFile.candidates
    .filter((candidate) => !dismissed.includes(blamed(candidate)))
    .map(({ explainedBy, ...candidate }) =>
      explainedBy && !dismissed.includes(explainedBy) ? { ...candidate, explainedBy } : candidate,
    )
  const observation = `a person marked as wrong: ${dismissed.join(', ')}`
  const step = { agent: 'orchestrator', action: 'investigate again', observation }
  return { ...caseFile, candidates, steps: [...caseFile.steps, step] }
}
