import type { CaseFile } from '../schemas/case-file.js'
import { blamed, type Diagnosis, type Verdict } from '../schemas/diagnosis.js'
import type { Opinion } from '../schemas/team.js'
import { findRoots } from './agents/detective.js'
import { findTypes } from './agents/diagnoser.js'
import { withOpinion } from './agents/hypotheses.js'
import { findOnset } from './agents/onset.js'
import { review } from './agents/reviewer.js'
import { onsetsByExperience, typesByExperience } from './knowledge/lessons.js'
import type { SopDependencies } from './sops/context.js'
import { runSopFlow } from './sops/flow.js'

/** What is known of an incident besides its telemetry. */
export interface Background {
  /** The services and nodes that people have said were not the cause. */
  dismissed: string[]
  opinion: Opinion | null
}

export type Conclusion = Verdict & Pick<Diagnosis, 'dismissed' | 'modelPasses' | 'usage' | 'rejected'>

/** What every diagnosis says of its background, whatever else it concludes. */
export function recordOf({ dismissed, opinion }: Background): Omit<Conclusion, keyof Verdict> {
  return {
    ...(dismissed.length > 0 && { dismissed }),
    ...(opinion && { modelPasses: opinion.passes, usage: opinion.usage, rejected: opinion.rejected }),
  }
}

/** Whether most words of a step are in one that is given already. */
function repeats(step: string, given: readonly string[]): boolean {
  const words = step.toLowerCase().match(/[\w-]{4,}/g) ?? []
  return given.some((other) => words.filter((word) => other.toLowerCase().includes(word)).length > 0.6 * words.length)
}

/** The advice for the particular failure comes before that of the SOPs, but after a warning that no cause is clear. */
function adviceOf({ nextSteps: own = [], status }: Verdict, ofSops: readonly string[]): string[] {
  const warnings = status === 'diagnosed' ? 0 : 1
  return [
    ...new Set([...ofSops.slice(0, warnings), ...own, ...ofSops.slice(warnings).filter((step) => !repeats(step, own))]),
  ].slice(0, Math.max(ofSops.length, own.length + 2))
}

/** The case as it stands once a person has said that these were not the cause. Their evidence stays, as context. */
function withoutDismissed(caseFile: CaseFile, dismissed: readonly string[]): CaseFile {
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

/** The SOP flow, the experts and the Reviewer, all by rule. It asks no model, but weighs what one has already said. */
export async function deliberate(
  dependencies: SopDependencies,
  gathered: CaseFile,
  background: Background = { dismissed: [], opinion: null },
): Promise<Conclusion> {
  const { dismissed, opinion } = background
  const flow = await runSopFlow(dependencies, withoutDismissed(gathered, dismissed))
  const caseFile = { ...flow.caseFile, steps: [...flow.caseFile.steps, ...flow.steps] }
  const reviewed = review(caseFile, {
    onset: onsetsByExperience(caseFile, findOnset(caseFile)),
    type: typesByExperience(caseFile, findTypes(caseFile)),
    root: findRoots(caseFile),
  })
  const ruledOut = dismissed.map((component) => ({ component, reason: 'a person marked it as wrong', evidence: [] }))
  const byRule = {
    ...reviewed,
    ruledOut: [...ruledOut, ...reviewed.ruledOut],
    nextSteps: adviceOf(reviewed, flow.nextSteps),
  }
  const verdict = opinion ? withOpinion(byRule, caseFile, opinion, dismissed) : byRule
  if (verdict.hypotheses?.[0]?.standing !== 'leads') return { ...verdict, ...recordOf(background) }

  // The advice has to be for the cause that is published.
  const again = await runSopFlow(dependencies, { ...caseFile, evidence: verdict.evidence }, verdict.causes)
  const advised = { evidence: again.caseFile.evidence, steps: [...verdict.steps, ...again.steps] }
  return { ...verdict, ...advised, nextSteps: again.nextSteps, ...recordOf(background) }
}
