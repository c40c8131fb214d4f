import { rowCount, splitSummary } from '../../analysis/summaries/merge.js'
import { messageOf } from '../../schemas/errors.js'
import type { WindowSummary } from '../../schemas/summary.js'
import {
  type ClockMark,
  type RoutedRecords,
  type RoutedSpans,
  recordsIn,
  SummarizerCheckpoint,
  topicCodecs,
} from '../../schemas/topics.js'
import { avroMessage, type DeadLetter, MAX_MESSAGE_BYTES, readAvro } from '../pipeline/messages.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import { SENTINEL_PARTITIONS_HEADER, shareFor } from '../pipeline/sentinel-shares.js'
import {
  type Incoming,
  type Outgoing,
  type Position,
  partitionName,
  partitionsOf,
  readCheckpoint,
  type TopicPartition,
} from '../pipeline/stage.js'
import { ITEM, MESSAGE, SpanTable } from '../spans/span-table.js'
import { FastClocks } from './fast-clocks.js'
import { Repeats } from './repeats.js'
import { Summarizer } from './summarizer.js'
import { Watermark } from './watermark.js'

/** This many rows mostly fit in a message, and stay in the processor's cache while their columns are written. */
const MAX_PART_ROWS = 8000

/** Summarizes one partition of the records topic so that each record counts once, whatever restarts. */
export class PartitionSummarizer {
  /** Records that came after their window had closed. Whoever reports them resets it. */
  lateRecords = 0
  private readonly summarizer: Summarizer
  private readonly watermark: Watermark
  private readonly repeats = new Repeats()
  /** Access logs give spans too, which the router writes after all the lines of their batch. */
  private readonly spanRepeats = new Repeats()
  private readonly fastClocks: FastClocks | undefined
  private readonly spans = new SpanTable()
  private readonly targets: TopicPartition[]
  /** Messages before this offset were read before the restart. */
  private readonly recoveringUntil: number
  private nextOffset: number
  /** Each message that held a newer record than all before it, for as long as that record is needed. */
  private retained: { offset: number; newestMs: number }[] = []
  private readonly lastMarkOffsets = new Map<string, number>()

  constructor(
    private readonly start: Position,
    sources: TopicPartition[],
    { config, mode, topics, windowMs }: Pipeline,
    private readonly deadLetter: DeadLetter,
    sentinelPartitions = 1,
  ) {
    const checkpoint = readCheckpoint(SummarizerCheckpoint, start)
    this.summarizer = new Summarizer({ windowMs, limits: config.limits }, checkpoint?.closedThroughMs ?? 0)
    const latenessMs = mode === 'live' ? config.kafka.lateness : 0
    this.watermark = new Watermark({ sources, windowMs, latenessMs, idleTimeoutMs: config.kafka.idleTimeout })
    this.fastClocks = mode === 'live' ? new FastClocks() : undefined
    this.targets = partitionsOf(topics.summaries, sentinelPartitions)
    this.recoveringUntil = checkpoint?.readThrough ?? 0
    this.nextOffset = start.offset
  }

  get closedThroughMs(): number {
    return this.summarizer.closedThroughMs
  }

  /** Reading again from here rebuilds the open windows, and every source's clock and furthest position. */
  get position(): Position {
    const offset = Math.min(this.retained[0]?.offset ?? this.nextOffset, ...this.lastMarkOffsets.values())
    const readThrough = Math.max(this.nextOffset, this.recoveringUntil)
    const metadata = JSON.stringify({ version: 1, closedThroughMs: this.closedThroughMs, readThrough })
    return { ...this.start, offset, metadata }
  }

  /** What to write for one message. It must be written before `position` is committed. */
  read(message: Incoming): Outgoing[] {
    const read = readAvro(message, 'spans', 'records', 'marks')
    this.nextOffset = message.offset + 1
    if (read.kind === 'marks') return read.value.marks.flatMap((mark) => this.follow(mark, message.offset))
    if (read.kind === 'unreadable') return [this.deadLetter(message, read.reason)]
    if (read.kind === 'spans') return this.addSpans(read.value, message)
    this.add(read.value, message.offset)
    return []
  }

  private add(routed: RoutedRecords, offset: number): void {
    if (!this.repeats.isNewPart(routed.source, routed.part)) return
    const options = { recovering: offset < this.recoveringUntil }
    let newestMs = 0
    for (const record of recordsIn(routed)) {
      const timeMs = record.timeUs / 1000
      if (timeMs < this.closedThroughMs && !options.recovering) this.lateRecords++
      newestMs = Math.max(newestMs, timeMs)
      this.summarizer.add(record, options)
    }
    if (!options.recovering)
      for (const { resource, records, offsetMs } of routed.future)
        this.summarizer.addFuture(resource, records, offsetMs)
    this.retain(offset, newestMs)
  }

  private addSpans({ source, ...content }: RoutedSpans, message: Incoming): Outgoing[] {
    const { spans } = this
    try {
      spans.load(content)
    } catch (error) {
      return [this.deadLetter(message, `it is not a valid ${topicCodecs.spans.format}: ${messageOf(error)}`)]
    }
    // A router that has restarted cuts its batches elsewhere, so a message may begin with repeats and go on with news.
    const isNew = (row: number): boolean =>
      this.spanRepeats.isNewPart({ ...source, offset: source.offset + spans.word(row, MESSAGE) }, spans.word(row, ITEM))
    let firstNew = 0
    while (firstNew < spans.length && !isNew(firstNew)) firstNew++
    if (firstNew === spans.length) return []
    isNew(spans.length - 1)
    const recovering = message.offset < this.recoveringUntil
    let newestMs = 0
    for (let row = firstNew; row < spans.length; row++) {
      const timeMs = spans.endUs(row) / 1000
      if (timeMs < this.closedThroughMs && !recovering) this.lateRecords++
      newestMs = Math.max(newestMs, timeMs)
      this.summarizer.addRow(spans, row, recovering)
      const aheadMs = timeMs - message.arrivedAtMs
      if (this.fastClocks?.isAhead(aheadMs) && !recovering) this.summarizer.addFuture(spans.resource(row), 1, aheadMs)
    }
    this.retain(message.offset, newestMs)
    return []
  }

  private retain(offset: number, newestMs: number): void {
    const needed = newestMs >= this.summarizer.retainedFromMs
    if (needed && newestMs > (this.retained.at(-1)?.newestMs ?? 0)) this.retained.push({ offset, newestMs })
  }

  private follow(mark: ClockMark, offset: number): Outgoing[] {
    if (!this.repeats.isNewMark(mark.source)) return []
    this.spanRepeats.isNewMark(mark.source)
    if (!this.watermark.follows(mark.source)) return []
    this.lastMarkOffsets.set(partitionName(mark.source), offset)
    this.summarizer.clockMs = Math.max(this.summarizer.clockMs, Math.min(mark.clockMs, mark.reachedAtMs))
    const closedBeforeMs = this.closedThroughMs
    const summaries = this.summarizer.closeThrough(this.watermark.observe(mark))
    if (this.closedThroughMs === closedBeforeMs) return []
    this.retained = this.retained.filter(({ newestMs }) => newestMs >= this.summarizer.retainedFromMs)
    const progress = { partition: this.start.partition, closedThroughMs: this.closedThroughMs }
    return this.targets.flatMap((target, _, { length: partitions }) => {
      const shares = summaries.flatMap((summary) =>
        this.partials(target, shareFor(summary, target.partition, partitions)),
      )
      const { headers, ...message } = avroMessage(target, topicCodecs.progress, progress)
      return [...shares, { ...message, headers: { ...headers, [SENTINEL_PARTITIONS_HEADER]: String(partitions) } }]
    })
  }

  private partials(target: TopicPartition, whole: WindowSummary): Outgoing[] {
    const { partition } = this.start
    for (let maxRows = Math.min(MAX_PART_ROWS, Math.max(1, rowCount(whole))); ; maxRows = Math.ceil(maxRows / 2)) {
      const messages = splitSummary(whole, maxRows).map((summary, part, { length: parts }) =>
        avroMessage(target, topicCodecs.partial, { partition, part, parts, summary }),
      )
      if (maxRows === 1 || messages.every(({ value }) => value.length <= MAX_MESSAGE_BYTES)) return messages
    }
  }
}
