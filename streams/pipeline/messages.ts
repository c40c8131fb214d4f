import type { AvroCodec } from '../../schemas/avro.js'
import { EnvironmentError, InputError, messageOf } from '../../schemas/errors.js'
import { FORMAT_HEADER, topicCodecs } from '../../schemas/topics.js'
import { type Decoded, decodeOtlp, type OtlpSignal } from '../ingest/otlp/decode.js'
import { type Incoming, type Log, type Outgoing, partitionName, type TopicPartition } from './stage.js'

/** Kafka refuses a batch over 1 MiB by default. */
export const MAX_MESSAGE_BYTES = 900_000
/** On a message that stands in for a Kafka batch that could not be decoded: why not. */
export const UNREADABLE_HEADER = 'faultline-unreadable'
const MAX_REASON_LENGTH = 1000

type Kind = keyof typeof topicCodecs
type ValueOf<Name extends Kind> = ReturnType<(typeof topicCodecs)[Name]['decode']>
type Read<Name extends Kind> = { [Each in Name]: { kind: Each; value: ValueOf<Each> } }[Name]

export function avroMessage<Value>(to: TopicPartition, codec: AvroCodec<Value>, value: Value): Outgoing {
  return { ...to, value: codec.encode(value), headers: { [FORMAT_HEADER]: codec.format } }
}

export const placeOf = (message: Incoming): string => `${partitionName(message)}@${message.offset}`

/** Reads a message of one of Faultline's own topics. It throws on a newer release's, which must not be skipped. */
export function readAvro<Name extends Kind>(
  message: Incoming,
  ...kinds: Name[]
): Read<Name> | { kind: 'unreadable'; reason: string } {
  const format = message.headers[FORMAT_HEADER]
  if (!format)
    return { kind: 'unreadable', reason: message.headers[UNREADABLE_HEADER] ?? `it has no ${FORMAT_HEADER} header` }
  const kind = kinds.find((name) => topicCodecs[name].reads(format))
  if (!kind) {
    throw new EnvironmentError(
      `${placeOf(message)} has the format ${JSON.stringify(format.slice(0, 100))}, which this release of Faultline ` +
        `cannot read (it reads ${kinds.map((name) => topicCodecs[name].format).join(' and ')}): upgrade it`,
    )
  }
  try {
    return { kind, value: topicCodecs[kind].decode(message.value, format) } as Read<Name>
  } catch (error) {
    return { kind: 'unreadable', reason: `it is not a valid ${format}: ${messageOf(error)}` }
  }
}

/** Reads a message of an OTLP topic. It throws an InputError if none of it can be used. */
export function readOtlp(signal: OtlpSignal, { headers, value }: Incoming): Decoded {
  if (headers[UNREADABLE_HEADER]) throw new InputError(headers[UNREADABLE_HEADER])
  return decodeOtlp(signal, value)
}

/** Sets aside what was wrong in a message. `value` is the whole message unless the bad part can be told apart. */
export type DeadLetter = (message: Incoming, reason: string, value?: Uint8Array) => Outgoing

export function deadLetterTo(topic: string, log: Log): DeadLetter {
  return (message, fullReason, value = message.value) => {
    const place = placeOf(message)
    const reason = fullReason.slice(0, MAX_REASON_LENGTH)
    log.warn({ place, reason, topic }, 'set aside as a dead letter')
    const headers = { 'faultline-place': place, 'faultline-reason': reason }
    return { topic, partition: 0, value: Buffer.from(value.subarray(0, MAX_MESSAGE_BYTES)), headers }
  }
}
