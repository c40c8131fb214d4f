import { z } from 'zod'
import { Duration } from './duration.js'

export const WindowLength = Duration.refine((ms) => ms >= 1000 && ms <= 300_000, 'a window lasts from 1s to 5m')

export const DEFAULT_LIVE_WINDOW_MS = 60_000

export const analysisConfig = {
  /** In milliseconds once read. Unset: 60 s for live telemetry, and what suits the data for files. */
  window: WindowLength.optional(),
  limits: z
    .strictObject({
      /** Rows of each kind (series, operations, calls, log templates) in one partition's share of a window. */
      rowsPerWindow: z.int().positive().default(100_000),
      /** Records that one partition holds while their windows are open. */
      pendingRecords: z.int().positive().default(2_000_000),
    })
    .prefault({}),
}
