import type { Activities, InvestigationState } from '../schemas/activities.js'
import type { CaseFile } from '../schemas/case-file.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { addUsage, NO_USAGE, RULES, tokensOf } from '../schemas/model.js'
import type { Opinion, Team } from '../schemas/team.js'
import { debate } from './debate.js'
import { findByRule, ruleCauseOf, sameNames, withoutDismissed } from './deliberate.js'
import { firstBlamed } from './diagnosis.js'
import { type ExplainFailure, whyModelFailed } from './failures.js'
import { runSopFlow } from './sop-flow.js'

/** Model passes for each incident. Each dismissed cause allows one more. */
const MAX_PASSES = 3
/** The rest of a pass's tokens, and what the flow leaves, go to the experts. */
const SOP_SHARE = 0.25
/** Enough for the three experts to answer and be corrected. */
const LEAN_PASS_TOKENS = 7000

/** A model is asked once, and again only if the question has changed or it never answered. */
export function isModelDue({ team, latest, opinion }: InvestigationState): boolean {
  if (!team || !latest?.causes.length) return false
  if (!opinion || !sameNames(opinion.dismissed, latest.dismissed)) return true
  if (opinion.passes >= MAX_PASSES + opinion.dismissed.length) return false
  if (opinion.unanswered && latest.asOf > opinion.asOf) return true
  return latest.reasoner === RULES && firstBlamed(latest) !== opinion.ruleCause
}

export interface Pass {
  team: Team
  /** The diagnosis that the model is to improve on. */
  latest: Diagnosis
  earlier: Opinion | null
  tokens: number
  explainFailure?: ExplainFailure
}

function emptyOpinion({ latest, earlier }: Pass): Opinion {
  return {
    ...{ schemaVersion: 1, passes: (earlier?.passes ?? 0) + 1, usage: earlier?.usage ?? NO_USAGE },
    ...{ asOf: latest.asOf, ruleCause: firstBlamed(latest), dismissed: latest.dismissed ?? [] },
    ...{ claims: [], facts: [], steps: [], rejected: [], troubles: [], unanswered: false },
  }
}

/** One pass of the model over a case: the SOP flow, then the experts. */
export async function formOpinion(activities: Activities, gathered: CaseFile, pass: Pass): Promise<Opinion> {
  const { team, latest, tokens, explainFailure } = pass
  const opinion = emptyOpinion(pass)
  const { dismissed } = opinion
  const spare = team.experts.length > 0 ? Math.min(SOP_SHARE * tokens, tokens - LEAN_PASS_TOKENS) : tokens
  const options = { useModel: team.sopRoles && spare > 0, tokenBudget: Math.floor(spare), explainFailure }
  const flow = await runSopFlow(activities, withoutDismissed(gathered, dismissed), options)
  // Chart points are dropped, since the case enters the workflow's history with every turn.
  const caseFile = { ...flow.caseFile, evidence: flow.caseFile.evidence.map((item) => ({ ...item, points: [] })) }
  const findings = await findByRule(activities, caseFile)
  const taught = (caseFile.lessons ?? []).filter(({ component }) => component === latest.causes[0]?.component)
  const lessons = [...latest.precedents.map(({ lesson }) => lesson), ...taught.map(({ text }) => text)]
  const brief = { caseFile, findings, dismissed, lessons }
  const said = await debate(activities, brief, team, tokens - tokensOf(flow.usage), explainFailure)

  const flowSteps = options.useModel
    ? flow.steps.map((step) => ({ ...step, action: `${step.action}, with a model` }))
    : []
  return {
    ...opinion,
    ...said,
    steps: [...flowSteps, ...said.steps],
    ruleCause: ruleCauseOf(findings),
    facts: caseFile.evidence,
    usage: [flow.usage, said.usage].reduce(addUsage, opinion.usage),
  }
}

/** Has the model go over an incident, if that is due, and stores its opinion for the next revision to weigh. */
export async function consult(
  activities: Activities,
  incidentId: string,
  explainFailure?: ExplainFailure,
): Promise<void> {
  const state = await activities.loadInvestigation(incidentId)
  const { incident, latest, team, opinion: earlier } = state
  if (!incident || !latest || !team || !isModelDue(state)) return
  // Half is kept back, because the first suspect may change or be marked wrong.
  const left = team.tokensPerIncident - tokensOf(earlier?.usage ?? NO_USAGE)
  const pass = { team, latest, earlier, tokens: Math.max(left / 2, Math.min(left, LEAN_PASS_TOKENS)), explainFailure }
  const opinion = await activities
    .gatherEvidence(incident, Date.parse(latest.asOf))
    .then((caseFile) => formOpinion(activities, caseFile, pass))
    .catch((error: unknown) => ({ ...emptyOpinion(pass), troubles: [whyModelFailed(error, explainFailure)] }))
  await activities.saveOpinion(incidentId, opinion)
}
