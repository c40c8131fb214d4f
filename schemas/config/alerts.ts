import { z } from 'zod'
import { Severity } from '../diagnosis.js'
import { Name } from './cluster.js'
import { Duration } from './duration.js'

/** The text itself, or the environment variable that holds it. */
const Secret = z.union([z.string().min(1), z.strictObject({ env: Name })], 'expected text, or { env: VARIABLE }')
export type Secret = z.infer<typeof Secret>

const Patterns = z.union([z.string().transform((one) => [one]), z.array(z.string()).min(1)], 'expected names')

/** An incident must fit every field given. In names, * stands for any text. */
const Match = z
  .strictObject({ service: Patterns, team: Patterns, environment: Patterns, minSeverity: Severity })
  .partial()
export type Match = z.infer<typeof Match>

const common = { name: Name, match: Match.default({}) }

const SinkConfig = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('webhook'), ...common, url: Secret, secret: Secret }),
  z
    .strictObject({
      type: z.literal('slack'),
      ...common,
      /** An incoming webhook. With a token, the Web API's address, if that is not Slack's own. */
      url: Secret.optional(),
      /** A bot token. An incident is then one message in `channel`, with its news in a thread. */
      token: Secret.optional(),
      channel: z.string().min(1).optional(),
    })
    .refine(({ url, token, channel }) => (token ? channel : url && !channel), 'give a token and a channel, or a url'),
  z.strictObject({
    type: z.literal('pagerduty'),
    ...common,
    routingKey: Secret,
    url: Secret.default('https://events.pagerduty.com/v2/enqueue'),
  }),
  z.strictObject({
    type: z.literal('alertmanager'),
    ...common,
    url: Secret,
    labels: z.record(z.string().regex(/^[a-zA-Z_]\w*$/), z.string()).default({}),
  }),
])
export type SinkConfig = z.infer<typeof SinkConfig>

export const alertsConfig = {
  alerts: z
    .strictObject({
      /** Topics of alerts to read, besides the one that the webhook writes to. */
      topics: z.array(Name).default([]),
      /** The longest that an alert is held for a diagnosis. */
      wait: Duration.refine((ms) => ms <= 600_000, 'expected at most 10m').prefault('15s'),
      /** The environment of an alert whose labels name none. */
      environment: z.string().min(1).optional(),
      /** Whether an alert that no incident explains starts an investigation. */
      investigate: z.boolean().default(true),
    })
    .prefault({}),
  sinks: z
    .array(SinkConfig)
    .refine((sinks) => new Set(sinks.map(({ name }) => name)).size === sinks.length, 'each needs a name of its own')
    .default([]),
  /** Of the diagnoses and enriched-alerts topics. */
  publish: z
    .strictObject({
      encoding: z.enum(['avro', 'json']).default('avro'),
      /** Version 2 has the newer fields. Consumers that decode Avro with their own copy of a schema need the new one first. */
      version: z.literal([1, 2]).default(1),
    })
    .prefault({}),
}
