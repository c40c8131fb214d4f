import { z } from 'zod'
import { Duration } from './duration.js'

export const liveConfig = {
  live: z
    .strictObject({
      blindAfter: Duration.refine((ms) => ms >= 1000, 'expected at least 1s')
        .prefault('90s')
        .describe("How long an environment's telemetry may be overdue before Faultline says that it is blind."),
      warmUp: Duration.optional().describe(
        'How far back the first start reads the OTLP topics. Unset: as far as a baseline reaches.',
      ),
    })
    .prefault({}),
}
