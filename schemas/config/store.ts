import { z } from 'zod'
import { Duration } from './duration.js'

const HOUR_MS = 3_600_000
const Retention = Duration.refine((ms) => ms >= HOUR_MS, 'keep at least 1h, which baselines and investigations read')

export const storeConfig = {
  store: z
    .strictObject({
      /** The always-on service's SQLite file, or a postgres:// URL. Unset: faultline.db in FAULTLINE_HOME. */
      location: z.string().min(1).optional(),
      /** By event time, and in milliseconds once read. */
      retention: z
        .strictObject({ windows: Retention.prefault('2d'), incidents: Retention.prefault('90d') })
        .prefault({}),
    })
    .prefault({}),
}
