import { z } from 'zod'
import { CatalogueRow } from '../catalogue.js'
import { isoToMs } from '../exact-time.js'
import { MetricRole } from '../roles.js'
import { Duration } from './duration.js'

export const WindowLength = Duration.refine((ms) => ms >= 1000 && ms <= 300_000, 'a window lasts from 1s to 5m')

export const DEFAULT_LIVE_WINDOW_MS = 60_000

const EXPECTED_TIME = 'expected a time with its zone, such as 2025-03-01T14:30:00Z'
const Time = z
  .string(EXPECTED_TIME)
  .regex(/:\d\d(\.\d+)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$/i, EXPECTED_TIME)
  .transform((text) => isoToMs(text))
  .pipe(z.number(EXPECTED_TIME))

/** No incident opens for a suspect that matches every field given. In names, * stands for any text. */
const Mute = z
  .strictObject({
    component: z.string().optional(),
    environment: z.string().optional(),
    from: Time.optional(),
    until: Time.optional(),
  })
  .refine((mute) => Object.keys(mute).length > 0, 'a mute needs a component, an environment or a time')

export const analysisConfig = {
  /** In milliseconds once read. Unset: 60 s for live telemetry, and what suits the data for files. */
  window: WindowLength.optional(),
  /** Metric names, in which * stands for any text, and the role to give them. The first match wins. */
  metricRoles: z.record(z.string(), MetricRole).default({}),
  /** Rows that say what your own metrics mean. They come before the built-in ones. */
  catalogue: z.array(CatalogueRow).default([]),
  sentinel: z
    .strictObject({
      /** The score, from 0 to 1, at which a suspect opens an incident. */
      threshold: z.number().gt(0).lt(1).default(0.35),
      /** A fault that comes back within this time reopens its incident. Unset: 5m if requests were failing, else 2m. */
      reopenWithin: Duration.optional(),
      mutes: z.array(Mute).default([]),
    })
    .prefault({}),
  limits: z
    .strictObject({
      /** Rows of each kind (series, operations, calls, log templates) in one partition's share of a window. */
      rowsPerWindow: z.int().positive().default(100_000),
      /** Records that one partition holds while their windows are open. Past it, the largest senders are cut. */
      pendingRecords: z.int().positive().default(2_000_000),
      /** The same in bytes of memory, as estimated. Unset: 128 MiB, or 64 for each of `pendingRecords` if that is more. */
      pendingBytes: z.int().positive().optional(),
    })
    .prefault({}),
}
