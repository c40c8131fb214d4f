import type { z } from 'zod'
import { EnvironmentError } from '../../schemas/errors.js'

export interface TopicPartition {
  topic: string
  partition: number
}

export interface Outgoing extends TopicPartition {
  key?: string
  value: Buffer
  headers?: Record<string, string>
}

export interface Incoming extends TopicPartition {
  offset: number
  /** The message's own timestamp, but never later than the time of reading. */
  arrivedAtMs: number
  value: Buffer
  headers: Record<string, string>
}

/** Where reading resumes, and what the reader must remember there. */
export interface Position extends TopicPartition {
  offset: number
  metadata: string | null
}

export interface Batch extends TopicPartition {
  messages: Incoming[]
  /** The partition holds more. */
  behind: boolean
}

export interface Log {
  info(fields: object, message: string): void
  warn(fields: object, message: string): void
  error(fields: object, message: string): void
}

/** What a stage is given each time its consumer joins the group. */
export interface Assignment {
  positions: Position[]
  partitionCount(topic: string): Promise<number>
  /** By partition: where its messages from this time on begin. */
  offsetsAt(topic: string, timeMs: number): Promise<Map<number, number>>
  /** Goes forward to these offsets. Only while the stage is being created. */
  skipTo(positions: Position[]): void
  /** Resolves once Kafka has accepted them all, in order. */
  write(messages: Outgoing[]): Promise<void>
  commit(positions: Position[]): Promise<void>
  heartbeat(): Promise<void>
  /** Stops fetching these partitions and resumes all others. */
  holdBack(partitions: TopicPartition[]): void
  /** The assigned partitions that have nothing left to read. */
  caughtUp(): Promise<TopicPartition[]>
}

/** Its methods are called one at a time. After a failure or a rebalance, a new one starts from the last commit. */
export interface Stage {
  onBatch(batch: Batch): Promise<void>
  onTick?(): Promise<void>
  /** What is safe to commit now. */
  positions(): Position[]
}

export const partitionName = ({ topic, partition }: TopicPartition): string => `${topic}/${partition}`

export const partitionsOf = (topic: string, count: number): TopicPartition[] =>
  Array.from({ length: count }, (_, partition) => ({ topic, partition }))

const SLICE_BYTES = 4 * 2 ** 20

/** A batch in parts that are each quick to read, so that heartbeats and probes get their turn between them. */
export function inSlices(messages: Incoming[]): Incoming[][] {
  const slices: Incoming[][] = [[]]
  let bytes = 0
  for (const message of messages) {
    if (bytes >= SLICE_BYTES) {
      slices.push([])
      bytes = 0
    }
    slices.at(-1)?.push(message)
    bytes += message.value.length
  }
  return slices
}

export function readCheckpoint<Checkpoint>(contract: z.ZodType<Checkpoint>, at: Position): Checkpoint | undefined {
  if (!at.metadata) return undefined
  try {
    return contract.parse(JSON.parse(at.metadata))
  } catch {
    throw new EnvironmentError(
      `the offset committed for ${partitionName(at)} is from a newer Faultline or another program: ` +
        'upgrade, or choose another kafka.prefix',
    )
  }
}
