import type { Config } from '../../schemas/config/config.js'
import { EnvironmentError, InputError, messageOf } from '../../schemas/errors.js'
import { diagnosisVersions, enrichedAlertVersions, type PublicVersions } from '../../schemas/public-versions.js'
import { FORMAT_HEADER } from '../../schemas/topics.js'
import { avroMessage, placeOf } from './messages.js'
import type { TopicSpec } from './pipeline.js'
import type { Incoming, Outgoing } from './stage.js'

const DAY_MS = 86_400_000
const JSON_TYPE = 'application/json'

export interface AlertNames {
  alerts: string
  enrichedAlerts: string
  group: string
}

export function alertNames(prefix: string): AlertNames {
  return { alerts: `${prefix}.alerts`, enrichedAlerts: `${prefix}.enriched-alerts`, group: `${prefix}.enricher` }
}

export function alertTopicSpecs({ kafka, alerts }: Config): TopicSpec[] {
  const names = alertNames(kafka.prefix)
  return [
    { topic: names.alerts, partitions: 1, retentionMs: 7 * DAY_MS },
    { topic: names.enrichedAlerts, partitions: 1, retentionMs: 30 * DAY_MS },
    ...alerts.topics.filter((topic) => topic !== names.alerts).map((topic) => ({ topic, partitions: 1 })),
  ]
}

/** The messages of a topic that is there for others to read, in Avro or JSON. */
export interface PublicFormat<Value> {
  write(topic: string, value: Value, publish: Config['publish']): Outgoing
  /** Reads either encoding and either version. A damaged message is an InputError; a newer release's is an EnvironmentError. */
  read(message: Incoming): Value
}

function publicFormat<Value>(versions: PublicVersions<Value>, keyOf: (value: Value) => string): PublicFormat<Value> {
  return {
    write(topic, value, { encoding, version }) {
      const codec = versions[version]
      const to = { topic, partition: 0, key: keyOf(value) }
      if (encoding === 'avro') return avroMessage(to, codec, value)
      const headers = { [FORMAT_HEADER]: codec.format, 'content-type': JSON_TYPE }
      return { ...to, headers, value: Buffer.from(JSON.stringify(codec.contract.parse(value))) }
    },
    read(message) {
      const { headers, value } = message
      const format = headers[FORMAT_HEADER] ?? versions[1].format
      const codec = Object.values(versions).find((version) => version.format === format)
      if (!codec) {
        throw new EnvironmentError(
          `${placeOf(message)} is not in the format ${versions[1].format} or /2: upgrade Faultline`,
        )
      }
      try {
        return headers['content-type'] === JSON_TYPE
          ? codec.contract.parse(JSON.parse(value.toString()))
          : codec.decode(value)
      } catch (error) {
        throw new InputError(`${placeOf(message)} is not a valid ${codec.format}: ${messageOf(error)}`)
      }
    },
  }
}

export const diagnosisFormat = publicFormat(diagnosisVersions, ({ incidentId }) => incidentId)
export const enrichedAlertFormat = publicFormat(enrichedAlertVersions, ({ alertId }) => alertId)
