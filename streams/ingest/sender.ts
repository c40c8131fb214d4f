import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { CLOCK_HEADER } from '../../schemas/topics.js'
import type { PipelineNames } from '../pipeline/pipeline.js'
import { type Assignment, type Outgoing, partitionsOf } from '../pipeline/stage.js'
import { encodeOtlp } from './otlp/encode.js'

export interface Sender {
  /** Resolves once Kafka has accepted them. */
  send(records: TelemetryRecord[]): Promise<void>
  /** Tells every partition that all records before this time have been sent. */
  mark(clockMs: number): Promise<void>
}

/** Writes records to the OTLP topics as a Collector would: protobuf, to each partition in turn. */
export async function otlpSender(
  kafka: Pick<Assignment, 'partitionCount' | 'write'>,
  { otlp }: PipelineNames,
): Promise<Sender> {
  const counts = new Map<string, number>()
  async function countPartitions(): Promise<void> {
    for (const topic of Object.values(otlp)) counts.set(topic, await kafka.partitionCount(topic))
  }
  /** A write may have failed because its topic was made again with fewer partitions. */
  const write = (messages: Outgoing[]): Promise<void> =>
    kafka.write(messages).catch((error: unknown) => {
      countPartitions().catch(() => {})
      throw error
    })
  await countPartitions()
  const turns = { traces: 0, metrics: 0, logs: 0 }
  return {
    send: (records) =>
      write(
        encodeOtlp(records).map(({ signal, bytes }): Outgoing => {
          const topic = otlp[signal]
          return { topic, partition: turns[signal]++ % (counts.get(topic) ?? 1), value: Buffer.from(bytes) }
        }),
      ),
    mark(clockMs) {
      // No bytes are a valid OTLP request, so other readers of these topics take no harm.
      const mark = { value: Buffer.alloc(0), headers: { [CLOCK_HEADER]: String(Math.floor(clockMs)) } }
      const partitions = [...counts].flatMap(([topic, count]) => partitionsOf(topic, count))
      return write(partitions.map((partition) => ({ ...partition, ...mark })))
    },
  }
}

/** Sends batches that are in time order, each followed by a mark. `onBatch` hears of each once it is in Kafka. */
export async function sendInOrder(
  sender: Sender,
  batches: AsyncIterable<TelemetryRecord[]>,
  onBatch: (throughMs: number, records: TelemetryRecord[]) => void,
): Promise<void> {
  for await (const records of batches) {
    const last = records.at(-1)
    if (!last) continue
    await sender.send(records)
    await sender.mark(last.timeUs / 1000)
    onBatch(last.timeUs / 1000, records)
  }
}
