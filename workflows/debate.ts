import type { Activities } from '../schemas/activities.js'
import { addUsage, NO_USAGE, tokensOf } from '../schemas/model.js'
import type { Brief, Claim, Contribution, Expert, Opinion, Remark, Task, Team } from '../schemas/team.js'
import { type ExplainFailure, whyModelFailed } from './failures.js'

/** With fewer tokens than this, cross-review would leave each of the twelve calls too little evidence to be of use. */
const MIN_CROSS_REVIEW_TOKENS = 12_000

export type Debate = Pick<Opinion, 'claims' | 'steps' | 'rejected' | 'troubles' | 'usage' | 'unanswered'>

/**
 * The experts answer at once, each reviews the others, and each refines its answer. A claim that the Reviewer refuses
 * goes back once. Each stage gets an equal share of the tokens that are left.
 */
export async function debate(
  activities: Activities,
  brief: Brief,
  { experts, crossReview }: Team,
  tokens: number,
  explainFailure?: ExplainFailure,
): Promise<Debate> {
  const result: Omit<Debate, 'unanswered'> = { claims: [], steps: [], rejected: [], troubles: [], usage: NO_USAGE }
  const standing = new Map<Expert, Contribution>()
  const unreachable = new Set<Expert>()

  async function stage(stagesLeft: number, taskOf: (expert: Expert) => Task | undefined): Promise<Remark[]> {
    const turns = experts.flatMap((expert) => {
      const task = unreachable.has(expert) ? undefined : taskOf(expert)
      return task ? [{ expert, task }] : []
    })
    const each = Math.floor((tokens - tokensOf(result.usage)) / stagesLeft / turns.length)
    const outcomes = await Promise.allSettled(
      turns.map((turn) => activities.takeTurn(brief, { ...turn, tokens: each })),
    )
    return turns.flatMap(({ expert, task }, index) => {
      const outcome = outcomes[index]
      if (outcome?.status !== 'fulfilled') {
        unreachable.add(expert)
        result.troubles.push(whyModelFailed(outcome?.reason, explainFailure))
        return []
      }
      const said = outcome.value
      result.usage = addUsage(result.usage, said.usage)
      result.steps.push(...said.steps)
      if (task.kind === 'review') result.rejected.push(...said.rejected)
      else if (said.claim || (!standing.get(expert)?.claim && said.error)) standing.set(expert, said)
      return said.remarks
    })
  }
  const claimsOf = (names: readonly Expert[]): Claim[] => names.flatMap((name) => standing.get(name)?.claim ?? [])

  const reviews = crossReview && experts.length > 1 && tokens >= MIN_CROSS_REVIEW_TOKENS
  await stage(reviews ? 4 : 2, () => ({ kind: 'answer' }))
  if (reviews && claimsOf(experts).length > 0) {
    const remarks = await stage(3, (expert) => {
      const claims = claimsOf(experts.filter((other) => other !== expert))
      return claims.length > 0 ? { kind: 'review', claims } : undefined
    })
    await stage(2, (expert) => ({
      kind: 'refine',
      claim: standing.get(expert)?.claim,
      remarks: remarks.filter(({ to }) => to === expert),
    }))
  }
  await stage(1, (expert) => {
    const { claim, error } = standing.get(expert) ?? {}
    return error ? { kind: 'correct', claim, error } : undefined
  })

  for (const expert of experts) {
    const { claim, error, rejected = [] } = standing.get(expert) ?? {}
    result.rejected.push(...rejected)
    if (claim && !error) result.claims.push(claim)
    if (!claim && !unreachable.has(expert))
      result.troubles.push(error ?? 'too few of model.tokensPerIncident were left for a prompt')
  }
  return { ...result, unanswered: unreachable.size > 0 && standing.size === 0 }
}
