import { z } from 'zod'
import { Severity } from '../diagnosis.js'
import { Name } from './cluster.js'
import { Duration } from './duration.js'

/** The text itself, or the environment variable that holds it. */
const Secret = z.union([z.string().min(1), z.strictObject({ env: Name })], 'expected text, or { env: VARIABLE }')
export type Secret = z.infer<typeof Secret>

const Patterns = z.union([z.string().transform((one) => [one]), z.array(z.string()).min(1)], 'expected names')

const Match = z
  .strictObject({
    service: Patterns.describe('The blamed service or node. While no cause is clear, any that the incident involves.'),
    team: Patterns.describe('An owner of the blamed or a harmed service.'),
    environment: Patterns.describe("The incident's environment."),
    minSeverity: Severity.describe('The least severity.'),
  })
  .partial()
export type Match = z.infer<typeof Match>

const common = {
  name: Name.describe('Names it in logs and keys its outbox, so a renamed sink starts afresh.'),
  match: Match.default({}).describe(
    'An incident must fit every field given. Each takes a name or a list, in which * stands for any text.',
  ),
}

const SinkConfig = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('webhook'),
    ...common,
    url: Secret.describe('Where to post.'),
    secret: Secret.describe('The key that signs each request.'),
  }),
  z
    .strictObject({
      type: z.literal('slack'),
      ...common,
      url: Secret.optional().describe(
        "An incoming webhook. With a token, the Web API's address, if that is not Slack's own.",
      ),
      token: Secret.optional().describe(
        'A bot token. An incident is then one message in `channel`, with its news in a thread.',
      ),
      channel: z.string().min(1).optional().describe('The channel, for a token.'),
    })
    .refine(({ url, token, channel }) => (token ? channel : url && !channel), 'give a token and a channel, or a url'),
  z.strictObject({
    type: z.literal('pagerduty'),
    ...common,
    routingKey: Secret.describe('The integration key of an Events API v2 service.'),
    url: Secret.default('https://events.pagerduty.com/v2/enqueue').describe('Change it for the EU region.'),
  }),
  z.strictObject({
    type: z.literal('alertmanager'),
    ...common,
    url: Secret.describe("Alertmanager's address."),
    labels: z
      .record(z.string().regex(/^[a-zA-Z_]\w*$/), z.string())
      .default({})
      .describe("Added to each alert. They win over Faultline's own."),
  }),
])
export type SinkConfig = z.infer<typeof SinkConfig>

export const alertsConfig = {
  alerts: z
    .strictObject({
      topics: z
        .array(Name)
        .default([])
        .describe(
          'Topics of alerts to read, besides the one that the webhook writes to. A first start reads all that they retain.',
        ),
      wait: Duration.refine((ms) => ms <= 600_000, 'expected at most 10m')
        .prefault('15s')
        .describe('The longest that an alert is held for a diagnosis.'),
      environment: z.string().min(1).optional().describe('The environment of an alert whose labels name none.'),
      investigate: z
        .boolean()
        .default(true)
        .describe('Whether an alert that no incident explains starts an investigation.'),
    })
    .prefault({}),
  sinks: z
    .array(SinkConfig)
    .refine((sinks) => new Set(sinks.map(({ name }) => name)).size === sinks.length, 'each needs a name of its own')
    .default([])
    .describe('Whom to notify. A url, token, secret or routingKey is text, or { env: VARIABLE }.'),
  publish: z
    .strictObject({
      encoding: z
        .enum(['avro', 'json'])
        .default('avro')
        .describe('The encoding of the diagnoses and enriched-alerts topics.'),
      version: z
        .literal([1, 2])
        .default(1)
        .describe(
          'Version 2 has the newer fields. Consumers that decode Avro with their own copy of a schema need the new one first.',
        ),
    })
    .prefault({}),
}
