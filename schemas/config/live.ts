import { z } from 'zod'
import { Duration } from './duration.js'

export const liveConfig = {
  live: z
    .strictObject({
      /** How long an environment's telemetry may be overdue before Faultline says that it is blind. */
      blindAfter: Duration.refine((ms) => ms >= 1000, 'expected at least 1s').prefault('90s'),
      /** How far back the first start reads the OTLP topics. Unset: as far as a baseline reaches. */
      warmUp: Duration.optional(),
    })
    .prefault({}),
}
