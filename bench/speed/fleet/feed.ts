import { CLOCK_HEADER } from '../../../schemas/topics.js'
import { type Rig, SNAPPY } from '../kafka.js'
import { type Item, requestsOf } from './protobuf.js'
import { System } from './system.js'
import { linesIn, MINUTE_MS, metricsIn, replacePods, TICK_MS, tracesIn } from './telemetry.js'

const PARTITIONS = 4
const TOPICS = { traces: 'fleet-spans', metrics: 'fleet-metrics', logs: 'fleet-logs' }

/** Sends the fleet's telemetry a minute at a time, dated in the past so that it can run faster than real time. */
export class Feed {
  readonly system: System
  private turn = 0

  constructor(
    private readonly rig: Rig,
    public throughMs: number,
  ) {
    this.system = new System(throughMs)
  }

  async sendMinute(): Promise<void> {
    const { system } = this
    for (const endMs = this.throughMs + MINUTE_MS; this.throughMs < endMs; this.throughMs += TICK_MS) {
      replacePods(system, this.throughMs)
      const { spans, requests } = tracesIn(system, this.throughMs)
      await this.send(TOPICS.traces, spans)
      await this.send(TOPICS.logs, linesIn(system, this.throughMs, requests))
      await this.send(TOPICS.metrics, metricsIn(system, this.throughMs))
    }
  }

  /** Closes the window before the one that was sent last, since `kafka.lateness` holds that one open. */
  async mark(): Promise<void> {
    const mark = { value: Buffer.alloc(0), headers: { [CLOCK_HEADER]: String(this.throughMs) } }
    const messages = Array.from({ length: PARTITIONS }, (_, partition) => ({ ...mark, partition }))
    await this.rig.producer.sendBatch({ topicMessages: Object.values(TOPICS).map((topic) => ({ topic, messages })) })
  }

  private async send(topic: string, items: Item[]): Promise<void> {
    const messages = [...requestsOf(items)].map((value) => ({ value, partition: this.turn++ % PARTITIONS }))
    await this.rig.producer.send({ topic, messages, compression: SNAPPY })
  }
}
