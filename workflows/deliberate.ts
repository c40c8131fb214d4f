import type { Activities } from '../schemas/activities.js'
import type { CaseFile, Findings } from '../schemas/case-file.js'
import { blamed, type Diagnosis, type Verdict } from '../schemas/diagnosis.js'
import type { Opinion } from '../schemas/team.js'
import { firstBlamed } from './diagnosis.js'
import { runSopFlow } from './sop-flow.js'

const BY_RULE = { useModel: false, tokenBudget: 0 }

/** What is known of an incident besides its telemetry. */
export interface Background {
  dismissed: string[]
  opinion: Opinion | null
}

export type Conclusion = Verdict & Pick<Diagnosis, 'dismissed' | 'modelPasses' | 'usage' | 'rejected'>

/** The three experts work on the same evidence at once. */
export async function findByRule(activities: Activities, caseFile: CaseFile): Promise<Findings> {
  const [onset, type, root] = await Promise.all([
    activities.findOnset(caseFile),
    activities.findTypes(caseFile),
    activities.findRoots(caseFile),
  ])
  return { onset, type, root }
}

export const ruleCauseOf = ({ root: { roots } }: Findings): string => (roots[0] ? blamed(roots[0]) : '')

export const sameNames = (a: readonly string[], b: readonly string[] = []): boolean => a.join('\n') === b.join('\n')

/** What every diagnosis says of its background, whatever else it concludes. */
export function recordOf({ dismissed, opinion }: Background): Omit<Conclusion, keyof Verdict> {
  return {
    ...(dismissed.length > 0 && { dismissed }),
    ...(opinion && { modelPasses: opinion.passes, usage: opinion.usage, rejected: opinion.rejected }),
  }
}

/** The advice for the particular failure comes before that of the SOPs, but after a warning that no cause is clear. */
function adviceOf({ nextSteps: own = [], status }: Verdict, ofSops: readonly string[]): string[] {
  const warnings = status === 'diagnosed' ? 0 : 1
  return [...new Set([...ofSops.slice(0, warnings), ...own, ...ofSops.slice(warnings)])].slice(
    0,
    Math.max(ofSops.length, own.length + 2),
  )
}

/** The advice has to be for the cause that is published. */
async function adviseAgain(activities: Activities, caseFile: CaseFile, verdict: Verdict): Promise<Verdict> {
  const { evidence, causes: leads } = verdict
  const flow = await runSopFlow(activities, { ...caseFile, evidence }, { ...BY_RULE, leads })
  const steps = [...verdict.steps, ...flow.steps]
  return { ...verdict, evidence: flow.caseFile.evidence, steps, nextSteps: flow.nextSteps }
}

/** The SOP flow, the experts and the Reviewer, all by rule. It asks no model, but weighs what one has already said. */
export async function deliberate(
  activities: Activities,
  gathered: CaseFile,
  background: Background = { dismissed: [], opinion: null },
): Promise<Conclusion> {
  const { dismissed, opinion } = background
  const flow = await runSopFlow(activities, withoutDismissed(gathered, dismissed), BY_RULE)
  const caseFile = { ...flow.caseFile, steps: [...flow.caseFile.steps, ...flow.steps] }
  const findings = await findByRule(activities, caseFile)
  // An opinion applies only while the rules' first cause and the dismissals are those that it was given.
  const applies = opinion?.ruleCause === ruleCauseOf(findings) && sameNames(dismissed, opinion.dismissed)
  const reviewed = applies
    ? await activities.weighOpinion({ caseFile, findings, dismissed, lessons: [] }, opinion)
    : await activities.review(caseFile, findings)

  const ruledOut = dismissed.map((component) => ({ component, reason: 'a person marked it as wrong', evidence: [] }))
  const verdict = {
    ...reviewed,
    ruledOut: [...ruledOut, ...reviewed.ruledOut],
    nextSteps: adviceOf(reviewed, flow.nextSteps),
  }
  const ruledFamily = findings.type.types.find(({ component }) => component === verdict.causes[0]?.component)?.family
  const overturned =
    applies && (firstBlamed(verdict) !== opinion.ruleCause || verdict.causes[0]?.family !== ruledFamily)
  return { ...(overturned ? await adviseAgain(activities, caseFile, verdict) : verdict), ...recordOf(background) }
}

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
