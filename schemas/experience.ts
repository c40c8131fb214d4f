import { z } from 'zod'
import { Evidence, Family } from './diagnosis.js'

/** One kind of evidence, free of any name, and whether it showed on the first suspect or on something else. */
export const Sign = z.object({
  ...Evidence.pick({ role: true, direction: true, strength: true }).shape,
  place: z.enum(['suspect', 'elsewhere']),
})
export type Sign = z.infer<typeof Sign>

/** How an incident looked before anybody knew its cause. */
export const Symptoms = z.object({
  /** The service or node that the diagnosis blamed first, or '' for none. */
  suspect: z.string(),
  signs: z.array(Sign),
})
export type Symptoms = z.infer<typeof Symptoms>

/** What one confirmed or corrected incident taught. */
export const Experience = z.object({
  schemaVersion: z.literal(1),
  incidentId: z.string(),
  environment: z.string(),
  learnedAtMs: z.int(),
  symptoms: Symptoms,
  cause: z.object({ name: z.string(), family: Family }),
  lesson: z.string(),
})
export type Experience = z.infer<typeof Experience>
