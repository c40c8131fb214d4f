import { z } from 'zod'

/** What a metric measures. It is inferred from the name and unit, and `metricRoles` in the config overrides that. */
export const MetricRole = z.enum([
  'cpu',
  'cpu-throttling',
  'memory',
  'disk',
  'network-errors',
  'network-io',
  'restarts',
  'up',
  'saturation',
  'latency',
  'client-latency',
  'success',
  'errors',
  'traffic',
  'other',
  'ignore',
])
export type MetricRole = z.infer<typeof MetricRole>
