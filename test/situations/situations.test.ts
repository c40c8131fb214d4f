// Made-up situations, each with one right answer. SITUATION_SEED gives them all other noise.

import { describe, test } from 'vitest'
import { AVAILABILITY } from './availability.js'
import { CALL_METRICS } from './call-metrics.js'
import { check } from './check.js'
import { DATA_STORES } from './data-stores.js'
import { ERRORS } from './errors.js'
import { FORECASTS } from './forecasts.js'
import { LATENCY } from './latency.js'
import { LOGS } from './logs.js'
import { LONG_MEMORY } from './long-memory.js'
import { MONITORING } from './monitoring.js'
import { NODES } from './nodes.js'
import { QUEUES } from './queues.js'
import { RELEASES } from './releases.js'
import { RESOURCES } from './resources.js'
import { SEVERAL_FAULTS } from './several-faults.js'
import { TRAFFIC } from './traffic.js'

const SUBJECTS = {
  AVAILABILITY,
  CALL_METRICS,
  DATA_STORES,
  ERRORS,
  FORECASTS,
  LATENCY,
  LOGS,
  LONG_MEMORY,
  MONITORING,
  NODES,
  QUEUES,
  RELEASES,
  RESOURCES,
  SEVERAL_FAULTS,
  TRAFFIC,
}

describe.each(Object.entries(SUBJECTS))('%s', (_, situations) => {
  for (const [name, situation] of Object.entries(situations)) test(name, () => check(situation))
})
