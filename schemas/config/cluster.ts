import { z } from 'zod'
import { Duration } from './duration.js'
import { Tls } from './tls.js'

const Address = z.string().regex(/^\S+:\d{1,5}$/, 'expected host:port')
export const Name = z.string().regex(/^[\w.-]{1,200}$/, 'expected letters, digits, dots, dashes and underscores')

export const clusterConfig = {
  kafka: z
    .strictObject({
      /** Unset: the broker of a running `run --local`. */
      brokers: z.array(Address).min(1).optional(),
      tls: Tls,
      sasl: z
        .strictObject({
          mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']),
          username: z.string().min(1),
          password: z.string().min(1),
        })
        .optional(),
      /** Begins the names of Faultline's own topics and consumer groups. */
      prefix: Name.default('faultline'),
      /** Of each topic that Faultline creates for telemetry. One that exists keeps its own count. */
      partitions: z.int().min(1).max(256).default(4),
      /** Of the summaries topic, and so how many sentinels can share the environments. Each one adds to that topic. */
      sentinelPartitions: z.int().min(1).max(64).default(1),
      /** Where OTLP arrives. The defaults are those of the Collector's Kafka exporter. */
      topics: z
        .strictObject({
          traces: Name.default('otlp_spans'),
          metrics: Name.default('otlp_metrics'),
          logs: Name.default('otlp_logs'),
        })
        .refine((topics) => new Set(Object.values(topics)).size === 3, 'each signal needs a topic of its own')
        .prefault({}),
      /** How long a window waits for stragglers. The default covers tail sampling's 30 s and an exporter's batching. */
      lateness: Duration.prefault('40s'),
      /** How long a silent partition holds windows open. */
      idleTimeout: Duration.refine((ms) => ms >= 500, 'expected at least 500ms').prefault('10s'),
      /** How long a consumer that died keeps its partitions. */
      sessionTimeout: Duration.refine((ms) => ms >= 1000, 'expected at least 1s').prefault('15s'),
    })
    .prefault({}),
  temporal: z
    .strictObject({
      /** Unset: the server of a running `run --local`. */
      address: Address.optional(),
      /** An API key turns it on. */
      tls: Tls,
      apiKey: z
        .string()
        .regex(/^[!-~]+$/, 'expected ASCII characters, and no spaces')
        .optional(),
      namespace: z.string().min(1).default('default'),
      taskQueue: z.string().min(1).default('faultline'),
    })
    .prefault({}),
}
