import { z } from 'zod'

/** While it lasts, no incident opens for this service or node. Times are by the wall clock. */
export const Silence = z.object({
  schemaVersion: z.literal(1),
  id: z.string(),
  environment: z.string(),
  component: z.string(),
  fromMs: z.int(),
  untilMs: z.int(),
  reason: z.string().optional(),
  /** Who started it, as a sign-in proxy named them. */
  by: z.string().optional(),
})
export type Silence = z.infer<typeof Silence>
