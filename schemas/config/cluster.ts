import { z } from 'zod'
import { Duration } from './duration.js'
import { Tls } from './tls.js'

const Address = z.string().regex(/^\S+:\d{1,5}$/, 'expected host:port')
export const Name = z.string().regex(/^[\w.-]{1,200}$/, 'expected letters, digits, dots, dashes and underscores')

export const clusterConfig = {
  kafka: z
    .strictObject({
      brokers: z
        .array(Address)
        .min(1)
        .optional()
        .describe('A list of host:port. Unset: the broker of a running `run --local`.'),
      tls: Tls.describe("Encrypts the connection. `true` trusts the system's authorities."),
      sasl: z
        .strictObject({
          mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']).describe('How to sign in.'),
          username: z.string().min(1).describe("The user's name."),
          password: z.string().min(1).describe("The user's password."),
        })
        .optional(),
      prefix: Name.default('faultline').describe("Begins the names of Faultline's own topics and consumer groups."),
      partitions: z
        .int()
        .min(1)
        .max(256)
        .default(4)
        .describe(
          'The partitions of each topic that Faultline creates for telemetry. One that exists keeps its own count.',
        ),
      sentinelPartitions: z
        .int()
        .min(1)
        .max(64)
        .default(1)
        .describe('The partitions of the summaries topic, and so how many sentinels can share the environments.'),
      topics: z
        .strictObject({
          traces: Name.default('otlp_spans').describe('The topic of spans.'),
          metrics: Name.default('otlp_metrics').describe('The topic of metrics.'),
          logs: Name.default('otlp_logs').describe('The topic of logs.'),
        })
        .refine((topics) => new Set(Object.values(topics)).size === 3, 'each signal needs a topic of its own')
        .prefault({})
        .describe("Where OTLP arrives. The defaults are those of the Collector's Kafka exporter."),
      lateness: Duration.prefault('40s').describe(
        "How long a window waits for stragglers. The default covers tail sampling's 30 s and an exporter's batching; without tail sampling, 15s will do.",
      ),
      idleTimeout: Duration.refine((ms) => ms >= 500, 'expected at least 500ms')
        .prefault('10s')
        .describe('How long a silent partition holds windows open.'),
      sessionTimeout: Duration.refine((ms) => ms >= 1000, 'expected at least 1s')
        .prefault('15s')
        .describe('How long a consumer that died keeps its partitions, which delays a restart after a crash.'),
    })
    .prefault({}),
  temporal: z
    .strictObject({
      address: Address.optional().describe("The server's host:port. Unset: that of a running `run --local`."),
      tls: Tls.describe('Encrypts the connection, as kafka.tls does. An API key turns it on.'),
      apiKey: z
        .string()
        .regex(/^[!-~]+$/, 'expected ASCII characters, and no spaces')
        .optional()
        .describe('Sent as a bearer token.'),
      namespace: z.string().min(1).default('default').describe('A namespace that exists.'),
      taskQueue: z
        .string()
        .min(1)
        .default('faultline')
        .describe("It also begins each workflow's id. Calls to a model go on a second queue, which ends in -model."),
    })
    .prefault({}),
}
