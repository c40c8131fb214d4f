import { z } from 'zod'

/** What the sentinel knows of an incident. Times are event times, in milliseconds since the epoch. */
export const Incident = z.object({
  /** Made from the environment, the time of detection and the first suspect, so a replay gives the same id. */
  id: z.string(),
  environment: z.string(),
  /** The services and nodes that it has been put down to, the first suspect first. */
  suspects: z.array(z.string()),
  /** Where its revisions begin to look: one window before the first disturbed one. */
  startedAtMs: z.int(),
  /** The end of the window that opened it. */
  detectedAtMs: z.int(),
  /** The end of the latest disturbed window. */
  lastSeenAtMs: z.int(),
  /** Null while it is open, and again when it reopens. */
  resolvedAtMs: z.int().nullable(),
  /**
   * The `asOf` of each revision that is due, oldest first; it only grows. The sentinel chooses them, so the revisions
   * do not depend on how far the investigation lags behind it.
   */
  checkpointsMs: z.array(z.int()),
})
export type Incident = z.infer<typeof Incident>
