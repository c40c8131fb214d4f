// Stand-ins for a model, which read nothing but their prompt. They measure what the design allows, and no model's accuracy.
import type { Family } from '../../schemas/diagnosis.js'
import type { Citation, ToolCall } from '../../schemas/team.js'

/** Gives calls of tools, or else the fields of its answer. */
export type ScriptedModel = (prompt: string, hasTools: boolean) => ToolCall[] | object

export interface ShownFact extends Citation {
  entity: string
  startedAt: string
  isUsual: boolean
}

const FACT = /^(e\d+) (up|down) (\S+) (\S+) (\S+) (?:"[^"]*"|\([^)]*\))(?: of "([^"]*)"(, nothing unusual)?)?/
const AGREEMENT = { comment: 'Nothing is missed.', agrees: true }
const REVIEW = { onset: AGREEMENT, diagnoser: AGREEMENT, detective: AGREEMENT }
const SEARCHES = [['get_entity'], ['get_series', 'search_logs', 'get_kubernetes_objects', 'get_trace']]

export function factsIn(prompt: string): ShownFact[] {
  let suspect = ''
  return prompt.split('\n').flatMap((line) => {
    suspect = /^Suspect "([^"]*)"/.exec(line)?.[1] ?? suspect
    const [, id, direction, baseline, observed, startedAt = '', entity = suspect, usual] = FACT.exec(line) ?? []
    if (!id) return []
    const numbers = { baseline: Number(baseline), observed: Number(observed) }
    return { id, direction: direction === 'up' ? 'up' : 'down', ...numbers, startedAt, entity, isUsual: !!usual }
  })
}

export const isReview = (prompt: string): boolean => prompt.includes('\nReview each')

/** An answer that any of the three experts could give. */
export function claimOn(
  { id, direction, baseline, observed, startedAt, entity }: ShownFact,
  family: Family = 'unknown',
) {
  const evidence = [{ id, direction, baseline, observed }]
  return { reasoning: `${entity} changed, as ${id} shows.`, component: entity, evidence, family, startedAt }
}

const NO_CAUSE = { reasoning: 'Nothing shows it.', component: '', evidence: [], family: 'unknown', startedAt: '' }

/** Knows the cause by any of these names, and searches with the tools until it is shown evidence that it can cite. */
export function knowing(names: readonly string[], family?: Family): ScriptedModel {
  return (prompt, hasTools) => {
    if (isReview(prompt)) return REVIEW
    const own = factsIn(prompt).filter(({ entity }) => names.includes(entity))
    const sign = own.find(({ isUsual }) => !isUsual)
    const next = SEARCHES.find(([tool]) => !prompt.includes(`\nCalled ${tool} `))
    if (!sign && next && hasTools) return next.map((tool) => ({ tool, arguments: { service: names[0] } }))
    const fact = sign ?? own.find(({ id }) => new RegExp(`^${id} .*"(Deployment|Service|Node) `, 'm').test(prompt))
    return fact ? claimOn(fact, prompt.includes('no sign of the family') ? undefined : family) : NO_CAUSE
  }
}

/** Blames the first suspect that is not the cause, with its real evidence. */
export function mistaken(names: readonly string[]): ScriptedModel {
  return (prompt) => {
    const fact = factsIn(prompt).find(({ entity }) => !names.includes(entity))
    return isReview(prompt) ? REVIEW : fact ? claimOn(fact) : NO_CAUSE
  }
}

/** Blames the last suspect with numbers of its own, and when that is refused, an entity of its own. */
export const inventing: ScriptedModel = (prompt) => {
  if (isReview(prompt)) return REVIEW
  const made: ShownFact = { id: 'e1', direction: 'up', entity: 'moon-service', startedAt: '03:00:00', isUsual: false }
  const last = factsIn(prompt).at(-1) ?? made
  if (prompt.includes('The Reviewer refused'))
    return claimOn({ baseline: 1, observed: 2, ...last, entity: made.entity })
  return claimOn({ ...last, baseline: 4242, observed: 31_337 })
}
