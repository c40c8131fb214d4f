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

const Mute = z
  .strictObject({
    component: z.string().optional().describe('A service or node.'),
    environment: z.string().optional().describe('An environment.'),
    from: Time.optional().describe('When the mute begins: a time with its zone.'),
    until: Time.optional().describe('When it ends.'),
  })
  .refine((mute) => Object.keys(mute).length > 0, 'a mute needs a component, an environment or a time')

export const analysisConfig = {
  window: WindowLength.optional().describe(
    'The length of a window, from 1s to 5m. Unset: 60s for live telemetry, and what suits the data for files.',
  ),
  metricRoles: z
    .record(z.string(), MetricRole)
    .default({})
    .describe('Metric names, in which * stands for any text, and the role to give them. The first match wins.'),
  catalogue: z
    .array(CatalogueRow)
    .default([])
    .describe('Rows that say what your own metrics mean. They come before the built-in ones.'),
  sentinel: z
    .strictObject({
      threshold: z
        .number()
        .gt(0)
        .lt(1)
        .default(0.35)
        .describe('The score, from 0 to 1, at which a suspect opens an incident.'),
      reopenWithin: Duration.optional().describe(
        'A fault that comes back within this time reopens its incident. Unset: 5m if requests were failing, else 2m.',
      ),
      mutes: z
        .array(Mute)
        .default([])
        .describe(
          'No incident opens for a suspect that matches every field of one of these. In names, * stands for any text.',
        ),
    })
    .prefault({}),
  limits: z
    .strictObject({
      rowsPerWindow: z
        .int()
        .positive()
        .default(100_000)
        .describe("Rows of each kind (series, operations, calls, log templates) in one partition's share of a window."),
      pendingRecords: z
        .int()
        .positive()
        .default(2_000_000)
        .describe(
          'Records that one partition holds while their windows are open. Past it, the largest senders are cut.',
        ),
      pendingBytes: z
        .int()
        .positive()
        .optional()
        .describe(
          'The same in bytes of memory, as estimated. Unset: 128 MiB, or 64 for each of `pendingRecords` if that is more.',
        ),
    })
    .prefault({}),
}
