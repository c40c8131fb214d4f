import { z } from 'zod'
import { HOUR_MS, MEMORY_MS } from '../series-query.js'
import { Duration } from './duration.js'

const Retention = Duration.refine((ms) => ms >= HOUR_MS, 'keep at least 1h, which baselines and investigations read')
const Rollups = Duration.refine((ms) => ms >= MEMORY_MS, 'keep at least 14d, which the sentinel compares with')

export const storeConfig = {
  store: z
    .strictObject({
      location: z
        .string()
        .min(1)
        .optional()
        .describe("The always-on service's SQLite file, or a postgres:// URL. Unset: faultline.db in FAULTLINE_HOME."),
      retention: z
        .strictObject({
          windows: Retention.prefault('2d').describe(
            'Summaries and readings, counted back from the start of the oldest open incident. At least 1h.',
          ),
          incidents: Retention.prefault('90d').describe(
            'An incident and its diagnoses, after it resolves. At least 1h.',
          ),
          rollups: Rollups.prefault('14d').describe("Each signal's hourly rollups. At least 14d."),
        })
        .prefault({})
        .describe(
          'How long things are kept, by event time. Lessons, and incidents that have feedback, are kept for good.',
        ),
    })
    .prefault({}),
}
