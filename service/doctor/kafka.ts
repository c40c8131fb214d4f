import { counted } from '../../io/terminal.js'
import { clockTime } from '../../io/time-text.js'
import type { Config } from '../../schemas/config/config.js'
import { KafkaConnection } from '../../streams/kafka/connection.js'
import { readProgress } from '../../streams/kafka/progress.js'
import { pipelineNames } from '../../streams/pipeline/pipeline.js'
import { findKafka } from '../addresses.js'
import { type CheckResult, type Remedies, reachRemedies, tlsRemedies } from './check-result.js'

export const KAFKA_REMEDIES: Remedies = [
  ...tlsRemedies('kafka.tls'),
  [/mechanism/i, 'Set kafka.sasl.mechanism to one that the broker has enabled.'],
  [/authentication failed/i, 'Correct kafka.sasl.username and kafka.sasl.password.'],
  [/SASL state/i, 'The port does not take SASL: use one that does, or remove kafka.sasl.'],
  [
    /not authorized|authorization failed/i,
    'Let this user read the OTLP topics, and do anything to the topics and groups that begin with kafka.prefix.',
  ],
  [
    /closed connection|ECONNRESET/i,
    'The broker hung up, as it does when it expects TLS or SASL: set kafka.tls or kafka.sasl.',
  ],
  ...reachRemedies("kafka.brokers and the brokers' advertised.listeners"),
]

async function telemetryIn(
  kafka: KafkaConnection,
  signal: string,
  topic: string,
  exists: boolean,
): Promise<CheckResult> {
  const extents = exists ? await kafka.extents(topic) : []
  const held = extents.reduce((sum, { low, high }) => sum + high - low, 0)
  if (held > 0)
    return {
      status: 'ok',
      text: `${topic} holds ${counted(held, 'message')} in ${counted(extents.length, 'partition')}`,
    }
  return {
    status: 'warn',
    text: `${topic} ${exists ? 'is empty' : 'does not exist; "run" will create it'}`,
    fix: `Send ${signal} there or to Faultline's own port, or name the topic that has them in kafka.topics.${signal}.`,
  }
}

/** It only reads, so it is safe beside a running service. */
export async function* checkKafka(config: Config): AsyncGenerator<CheckResult> {
  const kafka = await KafkaConnection.open(findKafka(config))
  try {
    const { brokers, tls, sasl } = kafka.settings
    const names = pipelineNames(config.kafka)
    const existing = await kafka.topics()
    yield {
      status: 'ok',
      text: `connected to ${brokers.join(', ')}${tls ? ' over TLS' : ''}${sasl ? ` as ${sasl.username}` : ''}`,
    }
    if (sasl?.mechanism === 'plain' && !tls)
      yield { status: 'warn', text: 'the password travels in the clear', fix: 'Set kafka.tls.' }
    for (const [signal, topic] of Object.entries(names.otlp))
      yield telemetryIn(kafka, signal, topic, existing.includes(topic))
    if ([...Object.values(names.otlp), ...Object.values(names.topics)].some((topic) => !existing.includes(topic)))
      return
    const { lags, closedThroughMs } = await readProgress(kafka, { ...names, config })
    const unread = counted(
      lags.reduce((sum, lag) => sum + (lag.consumer === 'router' ? lag.messages : 0), 0),
      'OTLP message',
    )
    const closed = closedThroughMs.sentinel
      ? `windows have closed up to ${clockTime(closedThroughMs.sentinel)}`
      : 'no window has closed yet'
    yield { status: 'ok', text: `${closed}, with ${unread} unread` }
    for (const [consumer, role] of [
      ['router', 'summarizer'],
      ['sentinel', 'sentinel'],
    ] as const) {
      if ((await kafka.memberCount(names.groups[consumer])) > 0) continue
      yield {
        status: 'warn',
        text: `no ${role} is running`,
        fix: `Start "faultline run", or "faultline run --roles ${role}".`,
      }
    }
  } finally {
    await kafka.close()
  }
}
