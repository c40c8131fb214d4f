import type { Resource, SpanRecord, SpanSite } from '../../schemas/telemetry.js'
import type { RoutedSpans } from '../../schemas/topics.js'
import { mix, SPAN_WORDS, spellTrace, TRACE_WORDS, writeId } from './ids.js'
import { siteOf } from './site.js'

// A row is two doubles, the end and the duration in microseconds, and then these words of 32 bits, all little-endian.
// The records topic carries rows as they are, since Avro records would cost more CPU than all the rest of the work.
export const TRACE = 4
export const SPAN = 8
export const PARENT = 10
export const SITE = 12
/** The trace id's place in `traceNames` if its words are only a hash of it, or else -1. */
export const TRACE_NAME = 13
/** Which message it came in, counted from the first of its batch, and which span of that message it was. */
export const MESSAGE = 14
export const ITEM = 15
export const ROW_WORDS = 16
export const ROW_BYTES = ROW_WORDS * 4
const ROW_DOUBLES = ROW_WORDS / 2
const LINEAGE = [TRACE, TRACE + 1, TRACE + 2, TRACE + 3, PARENT, PARENT + 1]

type Content = Omit<RoutedSpans, 'source'>

/** Numbers each object as it is first seen. */
class Numbering<Item> {
  private readonly numbers = new Map<Item, number>()

  constructor(readonly items: Item[] = []) {}

  numberOf(item: Item): number {
    let number = this.numbers.get(item)
    if (number === undefined) {
      number = this.items.push(item) - 1
      this.numbers.set(item, number)
    }
    return number
  }
}

/** Spans as rows of numbers. They are most of all telemetry, and as objects they cost several times the CPU and memory. */
export class SpanTable {
  length = 0
  words = new Int32Array(64 * ROW_WORDS)
  traceNames: string[] = []
  private doubles = new Float64Array(this.words.buffer)
  /** For each row, the place of its resource in `resources`. */
  private senders = new Int32Array(64)
  private ofSites = new Numbering<SpanSite>()
  private ofResources = new Numbering<Resource>()

  get sites(): SpanSite[] {
    return this.ofSites.items
  }

  get resources(): Resource[] {
    return this.ofResources.items
  }

  endUs(row: number): number {
    return this.doubles[row * ROW_DOUBLES] ?? 0
  }

  durationUs(row: number): number {
    return this.doubles[row * ROW_DOUBLES + 1] ?? 0
  }

  word(row: number, field: number): number {
    return this.words[row * ROW_WORDS + field] ?? 0
  }

  site(row: number): SpanSite {
    return this.sites[this.word(row, SITE)] as SpanSite
  }

  sender(row: number): number {
    return this.senders[row] ?? 0
  }

  resource(row: number): Resource {
    return this.resources[this.sender(row)] as Resource
  }

  traceId(row: number): string {
    const name = this.word(row, TRACE_NAME)
    return name < 0 ? spellTrace(this.words, row * ROW_WORDS + TRACE) : (this.traceNames[name] ?? '')
  }

  /** Adds a row whose ids the caller must write, and gives its place in `words`. */
  begin(resource: Resource, site: SpanSite, endUs: number, durationUs: number): number {
    const row = this.length++
    this.reserve(this.length)
    this.senders[row] = this.ofResources.numberOf(resource)
    this.doubles[row * ROW_DOUBLES] = endUs
    this.doubles[row * ROW_DOUBLES + 1] = durationUs
    const at = row * ROW_WORDS
    this.words[at + SITE] = this.ofSites.numberOf(site)
    this.words[at + TRACE_NAME] = -1
    return at
  }

  add(span: SpanRecord): void {
    const row = this.length
    const at = this.begin(span.resource, siteOf(span), span.timeUs, span.durationUs)
    this.writeParent(at, span.traceId, span.parentSpanId)
    writeId(span.spanId, this.words, at + SPAN, SPAN_WORDS)
    if (span.links) for (const { traceId, spanId } of span.links) this.addLink(row, traceId, spanId)
  }

  /** Adds a copy of a consumer's span as the child of the producer's, so that it is routed to where that one is. */
  addLink(row: number, traceId: string, spanId: string): void {
    const site = siteOf({ ...this.site(row), linked: true })
    const at = this.begin(this.resource(row), site, this.endUs(row), this.durationUs(row))
    this.writeParent(at, traceId, spanId)
    const { words } = this
    // The copy needs an id of its own, since it may be in the same trace as the span or another copy.
    for (let word = 0; word < SPAN_WORDS; word++)
      words[at + SPAN + word] = mix(mix(1, this.word(row, SPAN + word)), words[at + PARENT + word] ?? 0)
    const isParentAlready = LINEAGE.every((field) => words[at + field] === this.word(row, field))
    if (isParentAlready) this.length--
  }

  private writeParent(at: number, traceId: string, parentSpanId: string): void {
    const { words } = this
    if (!writeId(traceId, words, at + TRACE, TRACE_WORDS)) words[at + TRACE_NAME] = this.traceNames.push(traceId) - 1
    writeId(parentSpanId, words, at + PARENT, SPAN_WORDS)
  }

  copy(from: SpanTable, row: number): void {
    const at = this.begin(from.resource(row), from.site(row), from.endUs(row), from.durationUs(row))
    const { words } = this
    for (let field = TRACE; field < SITE; field++) words[at + field] = from.word(row, field)
    words[at + MESSAGE] = from.word(row, MESSAGE)
    words[at + ITEM] = from.word(row, ITEM)
    if (from.word(row, TRACE_NAME) >= 0) words[at + TRACE_NAME] = this.traceNames.push(from.traceId(row)) - 1
  }

  /** Marks the rows from `first` on as the spans of one message. */
  attribute(first: number, message: number): void {
    for (let row = first; row < this.length; row++) {
      this.words[row * ROW_WORDS + MESSAGE] = message
      this.words[row * ROW_WORDS + ITEM] = row - first
    }
  }

  /** Empties the table, and keeps its room. */
  clear(): void {
    this.length = 0
    this.traceNames = []
    this.ofSites = new Numbering()
    this.ofResources = new Numbering()
  }

  /** Its bytes are the table's own, not a copy. */
  get content(): Content {
    const { sites, resources, traceNames, length } = this
    const rows = Buffer.from(this.words.buffer, 0, length * ROW_BYTES)
    return { sites, resources, traceNames, rows, senders: Buffer.from(this.senders.buffer, 0, length * 4) }
  }

  /** Replaces the content, for reading only. It throws if the parts do not fit together. */
  load({ sites, resources, traceNames, rows, senders }: Content): void {
    if (rows.length % ROW_BYTES) throw new Error('its last row is cut off')
    this.length = rows.length / ROW_BYTES
    if (senders.length > 0 && senders.length !== this.length * 4)
      throw new Error('its rows and senders differ in number')
    this.reserve(this.length)
    new Uint8Array(this.words.buffer).set(rows)
    new Uint8Array(this.senders.buffer).set(senders)
    this.ofSites = new Numbering(sites)
    this.ofResources = new Numbering(resources)
    this.traceNames = traceNames
    for (let row = 0; row < this.length; row++) {
      if (senders.length === 0) this.senders[row] = this.word(row, SITE)
      const isSound =
        isWhole(this.endUs(row) - 1) &&
        isWhole(this.durationUs(row)) &&
        this.word(row, SITE) >>> 0 < sites.length &&
        this.sender(row) >>> 0 < resources.length &&
        this.word(row, TRACE_NAME) < traceNames.length
      if (!isSound) throw new Error(`row ${row + 1} is damaged`)
    }
  }

  private reserve(rows: number): void {
    if (rows * ROW_WORDS <= this.words.length) return
    const words = new Int32Array(Math.max(rows * ROW_WORDS, this.words.length * 2))
    words.set(this.words)
    this.words = words
    this.doubles = new Float64Array(words.buffer)
    const senders = new Int32Array(words.length / ROW_WORDS)
    senders.set(this.senders)
    this.senders = senders
  }
}

const isWhole = (value: number): boolean => value >= 0 && value < 2 ** 53 && Math.floor(value) === value
