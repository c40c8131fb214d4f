import { z } from 'zod'

/** When telemetry was last seen of an environment that has been live. */
export const Sighting = z.object({
  version: z.literal(1),
  /** The end of its latest window of metrics, logs or spans. */
  throughMs: z.int(),
  /** The wall time at which that window was first noticed. */
  seenAtMs: z.int(),
  /** Its incidents of blindness, oldest first. */
  incidentIds: z.array(z.string()),
})
export type Sighting = z.infer<typeof Sighting>
