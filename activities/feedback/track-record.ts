// Whether the team's feedback shows that a model is right more often than the rules, where the two disagree.
import type { Config } from '../../schemas/config/config.js'
import { blamed, type Diagnosis } from '../../schemas/diagnosis.js'
import type { Feedback } from '../../schemas/feedback.js'
import type { Store } from '../../store/store.js'

const READ_VERDICTS = 1000
const COUNTED_DISAGREEMENTS = 30
/** How many more of those the model must have won than lost. */
const MARGIN = 3

/** Who was right, the last time that a model named another cause than the one that the rules were sure of. */
export function disagreementIn(seen: readonly Diagnosis[], cause: Feedback['cause']): Feedback['disagreement'] {
  const disputed = seen
    .flatMap(({ hypotheses = [] }) => hypotheses.slice(0, 1))
    .findLast((one) => one.standing !== 'agrees' && one.rules.sure && one.rules.cause !== blamed(one))
  if (!disputed) return undefined
  const { model, rules, standing } = disputed
  if (cause?.name === blamed(disputed)) return { model, right: 'model' }
  // A hypothesis that led and was marked wrong counts against the model, although the cause is not known.
  return cause?.name === rules.cause || (!cause && standing === 'leads') ? { model, right: 'rules' } : undefined
}

/** Why this model's hypothesis goes before a sure answer of the rules, if it does. */
export async function trustIn(store: Store, { model: { leads } }: Config, model: string): Promise<string | undefined> {
  if (leads !== undefined) return leads ? 'model.leads is set' : undefined
  const outcomes = (await store.knowledge.latestFeedback(READ_VERDICTS))
    .flatMap(({ disagreement }) => (disagreement?.model === model ? disagreement.right : []))
    .slice(0, COUNTED_DISAGREEMENTS)
  const won = outcomes.filter((right) => right === 'model').length
  const isBetter = won - (outcomes.length - won) >= MARGIN
  return isBetter ? `your feedback found it right in ${won} of their last ${outcomes.length} disagreements` : undefined
}
