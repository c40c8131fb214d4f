import { z } from 'zod'
import { Evidence } from './diagnosis.js'
import { Usage } from './model.js'

export const MAX_QUESTION_CHARACTERS = 1000

export const Question = z
  .string('Ask a question.')
  .trim()
  .min(1, 'Ask a question.')
  .max(MAX_QUESTION_CHARACTERS, `Keep the question to ${MAX_QUESTION_CHARACTERS} characters.`)

/** A question about an incident, and its answer. */
export const Answer = z.object({
  incidentId: z.string(),
  askedAt: z.iso.datetime(),
  by: z.string().optional(),
  question: z.string(),
  /** "rules", or the model whose words `text` is. */
  reasoner: z.string(),
  text: z.string(),
  /** What it cites. The Reviewer has checked each citation. */
  evidence: z.array(Evidence),
  /** The calls of tools behind it. */
  lookups: z.array(z.string()),
  /** A model that did not answer, or a source that was down. */
  degraded: z.array(z.string()),
  usage: Usage.optional(),
})
export type Answer = z.infer<typeof Answer>
