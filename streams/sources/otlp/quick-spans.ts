import type { SpanSite, TelemetryRecord } from '../../../schemas/telemetry.js'
import { mix } from '../../spans/ids.js'
import { siteOf } from '../../spans/site.js'
import { PARENT, SPAN, type SpanTable, TRACE } from '../../spans/span-table.js'
import { FALLBACK_PEERS, isCaller, PEERS, SPAN_KINDS, STATUS_CODES } from '../meaning/spans.js'
import { RecordCollector } from './collector.js'
import { Cursor, UNUSUAL } from './cursor.js'
import { OWN } from './items.js'
import { readResourceAt, readSpanAt } from './read-protobuf.js'
import { fixed64, nested, varint } from './wire.js'

const MAX_KNOWN_SITES = 20_000
/** A field's tag and length, and then those of the text in it. */
const EMPTY_VALUE_BYTES = 4

function hashOfKey(key: string): number {
  const bytes = Buffer.from(key)
  return new Cursor(bytes).hash(0, bytes.length, 0)
}

const ROLES = new Map(
  Object.entries({ status: STATUS_CODES, peer: PEERS, fallback: FALLBACK_PEERS, own: Object.values(OWN) }).flatMap(
    ([role, keys]) => keys.map((key) => [hashOfKey(key), role] as const),
  ),
)

const [TRACE_ID, SPAN_ID, PARENT_ID, NAME, KIND] = [nested(1), nested(2), nested(4), nested(5), varint(6)]
const [START, END, ATTRIBUTE, STATUS] = [fixed64(7), fixed64(8), nested(9), nested(15)]

/**
 * Reads the spans of a protobuf request into a table, without making a string or an object for any of them. It hashes
 * the bytes that a span's site depends on, and asks the ordinary reader what they mean only when the hash is new.
 */
export class QuickSpans {
  private readonly known = new Map<number, { check: number; site: SpanSite }>()
  private cursor = new Cursor(Buffer.alloc(0))
  private latestUs = 0
  /** Two hashes make 64 bits. */
  private resourceKey = 0
  private resourceCheck = 0
  private resourceAt = 0
  private collector: RecordCollector | undefined

  constructor(private readonly redact: (record: TelemetryRecord) => TelemetryRecord) {}

  /** False, with nothing added, if the request is not plain or a span ends after `latestUs`. */
  read(bytes: Buffer, into: SpanTable, latestUs: number): boolean {
    const { length } = into
    const cursor = new Cursor(bytes)
    this.cursor = cursor
    this.latestUs = Math.min(latestUs, Number.MAX_SAFE_INTEGER)
    try {
      while (cursor.at < bytes.length) this.readResource(cursor.expect(nested(1), bytes.length), into)
      return true
    } catch {
      into.length = length
      return false
    }
  }

  private readResource(end: number, into: SpanTable): void {
    const { cursor } = this
    this.collector = undefined
    this.resourceAt = cursor.at + 1
    const resourceEnd = cursor.expect(nested(1), end)
    this.resourceKey = cursor.hash(cursor.at, resourceEnd, 1)
    this.resourceCheck = cursor.hash(cursor.at, resourceEnd, 2)
    cursor.at = resourceEnd
    while (cursor.at < end) {
      const tag = cursor.number()
      if (tag === nested(1)) throw UNUSUAL
      if (tag === nested(2)) this.readScope(cursor.end(end), into)
      else cursor.skip(tag, end)
    }
  }

  private readScope(end: number, into: SpanTable): void {
    const { cursor } = this
    while (cursor.at < end) {
      const tag = cursor.number()
      if (tag === nested(2)) this.readSpan(end, into)
      else cursor.skip(tag, end)
    }
  }

  private readSpan(limit: number, into: SpanTable): void {
    const { cursor } = this
    const spanAt = cursor.at
    const end = cursor.end(limit)
    let key = this.resourceKey
    let check = this.resourceCheck
    let fallbackKey = 0
    let fallbackCheck = 0
    let hasPeer = false
    let traceAt = 0
    let idAt = 0
    let parentAt = 0
    let kind = 0
    let startUs = 0
    let endUs = 0
    while (cursor.at < end) {
      const fieldAt = cursor.at
      const tag = cursor.number()
      if (tag === ATTRIBUTE) {
        const attributeEnd = cursor.end(end)
        const keyEnd = cursor.expect(nested(1), attributeEnd)
        const role = ROLES.get(cursor.hash(cursor.at, keyEnd, 0))
        cursor.at = attributeEnd
        if (role === undefined) continue
        if (role === 'own') throw UNUSUAL
        if (role === 'peer' && attributeEnd - keyEnd > EMPTY_VALUE_BYTES) hasPeer = true
        if (role === 'fallback') {
          fallbackKey = cursor.hash(fieldAt, attributeEnd, fallbackKey)
          fallbackCheck = cursor.hash(fieldAt, attributeEnd, ~fallbackCheck)
          continue
        }
      } else if (tag === KIND) kind = cursor.number()
      else if (tag === NAME) cursor.skip(tag, end)
      else {
        if (tag === TRACE_ID) traceAt = cursor.id(16, end)
        else if (tag === SPAN_ID) idAt = cursor.id(8, end)
        else if (tag === PARENT_ID) parentAt = cursor.id(8, end)
        else if (tag === START) startUs = cursor.timeUs()
        else if (tag === END) endUs = cursor.timeUs()
        else if (tag === STATUS) {
          const code = this.readStatus(cursor.end(end))
          key = mix(key, code)
          check = mix(check, code)
        } else cursor.skip(tag, end)
        continue
      }
      key = cursor.hash(fieldAt, cursor.at, key)
      check = cursor.hash(fieldAt, cursor.at, check)
    }
    if (cursor.at > end || !traceAt || !idAt || !startUs || endUs < startUs || endUs > this.latestUs) throw UNUSUAL
    // A URL differs from span to span, so it counts only where nothing else names the peer.
    if (!hasPeer && isCaller(SPAN_KINDS[kind] ?? 'unknown')) {
      key = mix(key, fallbackKey)
      check = mix(check, fallbackCheck)
    }
    const known = this.known.get(key)
    const at = into.begin(known?.check === check ? known.site : this.learn(spanAt, key, check), endUs, endUs - startUs)
    cursor.copyId(traceAt, into.words, at + TRACE, 4)
    cursor.copyId(idAt, into.words, at + SPAN, 2)
    cursor.copyId(parentAt, into.words, at + PARENT, 2)
  }

  private readStatus(end: number): number {
    const { cursor } = this
    let code = 0
    while (cursor.at < end) {
      const tag = cursor.number()
      if (tag === varint(3)) code = cursor.number()
      else cursor.skip(tag, end)
    }
    if (cursor.at > end) throw UNUSUAL
    return code
  }

  private learn(spanAt: number, key: number, check: number): SpanSite {
    const { bytes } = this.cursor
    if (!this.collector) {
      this.collector = new RecordCollector()
      readResourceAt(bytes, this.resourceAt, this.collector)
    }
    readSpanAt(bytes, spanAt, this.collector)
    const record = this.collector.records.pop()
    const span = record && this.redact(record)
    if (span?.signal !== 'span') throw UNUSUAL
    const site = siteOf(span)
    if (this.known.size >= MAX_KNOWN_SITES) this.known.clear()
    this.known.set(key, { check, site })
    return site
  }
}
