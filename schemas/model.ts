import { z } from 'zod'

/** Every agent that can use a model: the Intent Interpreter, the three experts, and the roles of the SOP flow. */
export const Agent = z.enum(['intent', 'onset', 'diagnoser', 'detective', 'main', 'action', 'code', 'ob', 'judge'])
export type Agent = z.infer<typeof Agent>

/** The reasoner that is no model. */
export const RULES = 'rules'

/** How often one call to a model is tried, by either engine. */
export const MODEL_ATTEMPTS = 3
/** The wait before the second attempt, unless the server names one. It doubles. */
export const MODEL_BACKOFF_MS = 500

/** Calls to models have a task queue of their own, so that a slow model takes no slot from the rule-based work. */
export const modelQueueOf = (taskQueue: string): string => `${taskQueue}-model`

/** What one or more calls to a model cost. */
export const Usage = z.object({
  /** Names, joined by ", " if there are several. */
  model: z.string(),
  inputTokens: z.int(),
  outputTokens: z.int(),
  /** Spent waiting for replies, summed over the calls. */
  ms: z.int(),
})
export type Usage = z.infer<typeof Usage>

export const NO_USAGE: Usage = { model: '', inputTokens: 0, outputTokens: 0, ms: 0 }

export const tokensOf = (usage: Usage): number => usage.inputTokens + usage.outputTokens

export function addUsage(a: Usage, b: Usage): Usage {
  const names = new Set([...a.model.split(', '), ...b.model.split(', ')].filter(Boolean))
  return {
    model: [...names].sort().join(', '),
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    ms: a.ms + b.ms,
  }
}
