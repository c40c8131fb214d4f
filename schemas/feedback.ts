import { z } from 'zod'
import { Family } from './diagnosis.js'

export const MAX_NOTE_CHARACTERS = 1000

/** A person's judgement of one diagnosis. The latest of an incident counts, and the others are its history. */
export const Feedback = z.object({
  schemaVersion: z.literal(1),
  incidentId: z.string(),
  /** The diagnosis that the person saw; a later one may name another cause. */
  sequence: z.int(),
  givenAtMs: z.int(),
  judgement: z.enum(['confirmed', 'corrected', 'wrong']),
  /** The true service or node. Absent when the diagnosis is only known to be wrong. */
  cause: z.object({ name: z.string().min(1), family: Family }).optional(),
  /** When the trouble really began, if the person says. */
  startedAtMs: z.int().optional(),
  note: z.string().optional(),
  /** Who gave it, as a sign-in proxy named them. */
  by: z.string().optional(),
  /** Who was right, if a model had disagreed with a sure answer of the rules. */
  disagreement: z.object({ model: z.string(), right: z.enum(['model', 'rules']) }).optional(),
})
export type Feedback = z.infer<typeof Feedback>
