import { z } from 'zod'
import { HOUR_MS, MEMORY_MS } from '../series-query.js'
import { Duration } from './duration.js'

const Retention = Duration.refine((ms) => ms >= HOUR_MS, 'keep at least 1h, which baselines and investigations read')
const Rollups = Duration.refine((ms) => ms >= MEMORY_MS, 'keep at least 14d, which the sentinel compares with')

export const storeConfig = {
  store: z
    .strictObject({
      /** The always-on service's SQLite file, or a postgres:// URL. Unset: faultline.db in FAULTLINE_HOME. */
      location: z.string().min(1).optional(),
      /** By event time, and in milliseconds once read. */
      retention: z
        .strictObject({
          windows: Retention.prefault('2d'),
          incidents: Retention.prefault('90d'),
          rollups: Rollups.prefault('14d'),
        })
        .prefault({}),
    })
    .prefault({}),
}
