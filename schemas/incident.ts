import { z } from 'zod'

/** A signal that shows an incident's trouble. The incident lasts while one of them is beyond its threshold. */
export const Symptom = z.object({
  key: z.string(),
  whole: z.string().optional(),
  direction: z.enum(['up', 'down']),
  threshold: z.number(),
  observed: z.number(),
  /** A `level` may become the new normal. Failing requests and an outage never do. */
  kind: z.enum(['level', 'failure', 'outage']),
  /** How long it may be absent between two occurrences. */
  holdMs: z.number(),
  /** For a metric: after this long with no reading, what it described has been removed. */
  expiresMs: z.number().optional(),
})
export type Symptom = z.infer<typeof Symptom>

/** What the sentinel knows of an incident. Times are event times, in milliseconds since the epoch. */
export const Incident = z.object({
  /** Made from the environment, the time of detection and the first suspect, so a replay gives the same id. */
  id: z.string(),
  environment: z.string(),
  /** The services and nodes that it has been put down to, the first suspect first. */
  suspects: z.array(z.string()),
  /** Its suspects, and the services that they harm. */
  entities: z.array(z.string()).optional(),
  symptoms: z.array(Symptom).optional(),
  /** How long it must be calm to resolve, where that is longer than usual. */
  settleMs: z.number().optional(),
  /** Where its revisions begin to look: one window before the first disturbed one. */
  startedAtMs: z.int(),
  /** Set if requests began to fail long after it opened. Revisions from `atMs` on look only from `fromMs`. */
  turn: z.object({ fromMs: z.int(), atMs: z.int() }).optional(),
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
