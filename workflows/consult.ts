// One pass of a model over an incident: OpsAgent's three experts (arXiv 2510.24145), each in a loop of tool calls.
import type { Activities } from '../schemas/activities.js'
import { NO_USAGE, tokensOf } from '../schemas/model.js'
import type { Expert, OpenedCase, Standing, Turn, TurnResult } from '../schemas/team.js'
import { type ExplainFailure, whyFailed } from './failures.js'

/** How the tokens that are left are shared among the experts that are still at work. */
const SHARES: Record<Expert, number> = { detective: 3, diagnoser: 2, onset: 1 }

type Turns = Pick<Activities, 'takeExpertTurn' | 'recordTurns'>

class Debate {
  private left: number
  private rounds = 0
  private standing: Standing = { working: [], upheld: [] }
  private readonly unreachable = new Set<Expert>()

  constructor(
    private readonly activities: Turns,
    private readonly opened: OpenedCase,
    private readonly explainFailure?: ExplainFailure,
  ) {
    this.left = opened.tokens
  }

  /** The experts answer at once. Each then reviews the others, and one that is disputed answers again. */
  async run(): Promise<void> {
    const { experts, crossReview } = this.opened
    await this.answer(experts)
    if (!crossReview) return
    const reviewers = experts.filter((expert) => this.standing.upheld.some((other) => other !== expert))
    // A review is of use only if there are tokens left to answer it.
    const reviews = await this.round(reviewers, 'review', this.left - this.opened.turnTokens)
    const disputed = reviews.flatMap(({ remarks = [] }) => remarks.filter(({ agrees }) => !agrees).map(({ to }) => to))
    await this.answer(experts.filter((expert) => disputed.includes(expert)))
  }

  private async answer(experts: Expert[]): Promise<void> {
    const { maxTurns } = this.opened
    // The turn after the last is for correcting a refused answer.
    for (let turn = 1, working = experts; working.length > 0 && turn <= maxTurns + 1; turn++) {
      const results = await this.round(working, turn < maxTurns ? 'answer' : 'last', this.left)
      working = results.map(({ expert }) => expert).filter((expert) => this.standing.working.includes(expert))
    }
  }

  /** One turn each, at once, for as many of the experts as the tokens allow. */
  private async round(experts: Expert[], task: Turn['task'], tokens: number): Promise<TurnResult[]> {
    const { caseId, turnTokens } = this.opened
    const affordable = Math.max(task === 'review' ? 0 : 1, Math.floor(tokens / turnTokens))
    const asked = experts.filter((expert) => !this.unreachable.has(expert)).slice(0, affordable)
    if (asked.length === 0) return []
    const shares = asked.reduce((sum, expert) => sum + SHARES[expert], 0)
    const least = Math.min(turnTokens, tokens)
    const spare = tokens - asked.length * least
    const results = await Promise.all(
      asked.map((expert) =>
        this.activities
          .takeExpertTurn(caseId, { expert, task, tokens: Math.floor(least + (spare * SHARES[expert]) / shares) })
          .catch((error: unknown): TurnResult => {
            this.unreachable.add(expert)
            return { expert, task, usage: NO_USAGE, failure: whyFailed(error, this.explainFailure) }
          }),
      ),
    )
    for (const { usage } of results) this.left -= tokensOf(usage)
    this.standing = await this.activities.recordTurns(caseId, this.rounds++, results)
    return results
  }
}

/** Has the experts work on a case. Gives what stopped them, if anything did. */
export async function debate(
  activities: Turns,
  opened: OpenedCase,
  explainFailure?: ExplainFailure,
): Promise<string | undefined> {
  try {
    await new Debate(activities, opened, explainFailure).run()
    return undefined
  } catch (error) {
    return whyFailed(error, explainFailure)
  }
}

/** Has the model go over an incident, if that is due, and stores its opinion for the next revision to weigh. */
export async function consult(
  activities: Activities,
  incidentId: string,
  explainFailure?: ExplainFailure,
): Promise<void> {
  const opened = await activities.openCase(incidentId)
  if (opened) await activities.closeCase(opened.caseId, await debate(activities, opened, explainFailure))
}
