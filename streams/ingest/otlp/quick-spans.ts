import type { Resource, SpanRecord, SpanSite, TelemetryRecord } from '../../../schemas/telemetry.js'
import { hashText } from '../../spans/ids.js'
import { siteOf } from '../../spans/site.js'
import { PARENT, SPAN, type SpanTable, TRACE } from '../../spans/span-table.js'
import { MAX_LINKS, OUTCOME_ATTRIBUTES, SPAN_KINDS, TARGET_ATTRIBUTES, thresholdIn, URLS } from '../meaning/spans.js'
import { RecordCollector } from './collector.js'
import { Cursor, Digest, GLANCES, UNUSUAL } from './cursor.js'
import { MAX_RECORDS, OWN } from './items.js'
import { readResourceAt, readSpanAt } from './read-protobuf.js'
import { fixed64, nested, varint } from './wire.js'

const MAX_KNOWN = 50_000
const [CLIENT, CONSUMER] = [SPAN_KINDS.indexOf('client'), SPAN_KINDS.indexOf('consumer')]

// Where a key is listed twice, the later role holds.
const KEYS = {
  own: Object.values(OWN),
  outcome: [...OUTCOME_ATTRIBUTES, OWN.detail],
  target: TARGET_ATTRIBUTES,
  url: URLS,
  peer: ['peer.service'],
}
const ROLES = new Map<number, string>()
const MAY_MATTER = new Uint8Array(GLANCES)
for (const [role, keys] of Object.entries(KEYS)) {
  for (const key of keys) {
    const cursor = new Cursor(Buffer.from(key))
    ROLES.set(cursor.digest(0, key.length, new Digest()).key, role)
    MAY_MATTER[cursor.glance(key.length)] = 1
  }
}

const [TRACE_ID, SPAN_ID, PARENT_ID, NAME, KIND] = [nested(1), nested(2), nested(4), nested(5), varint(6)]
const [START, END, ATTRIBUTE, STATUS] = [fixed64(7), fixed64(8), nested(9), nested(15)]
const [TRACE_STATE, EVENT, LINK] = [nested(3), nested(11), nested(13)]

/** A resource, and whether Faultline wrote it, in which case its spans' attributes are read in another way. */
interface Sender {
  resource: Resource
  exact: boolean
}

/** What bytes with a given digest were found to mean. */
class Known<Value> {
  private readonly entries = new Map<number, { check: number; value: Value }>()

  get({ key, check }: Digest): Value | undefined {
    const found = this.entries.get(key)
    return found?.check === check ? found.value : undefined
  }

  set({ key, check }: Digest, value: Value): void {
    if (this.entries.size >= MAX_KNOWN) this.entries.clear()
    this.entries.set(key, { check, value })
  }
}

/**
 * Reads the spans of a protobuf request into a table, without making a string or an object for any of them. It hashes
 * the bytes of a resource and of a span's site, and asks the ordinary reader what they mean only when a hash is new.
 */
export class QuickSpans {
  private readonly sites = new Known<SpanSite>()
  private readonly senders = new Known<Sender>()
  private sender: Sender | undefined
  private cursor = new Cursor(Buffer.alloc(0))
  private latestUs = 0
  private spans = 0
  private readonly ofResource = new Digest()
  private readonly ofSite = new Digest()
  private readonly ofTarget = new Digest()
  private readonly ofKey = new Digest()
  private resourceAt = 0
  private collector: RecordCollector | undefined

  constructor(private readonly redact: (record: TelemetryRecord) => TelemetryRecord) {}

  /** False, with nothing added, if the request is not plain or a span ends after `latestUs`. */
  read(bytes: Buffer, into: SpanTable, latestUs: number): boolean {
    const { length } = into
    const cursor = new Cursor(bytes)
    this.cursor = cursor
    this.spans = 0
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
    cursor.digest(cursor.at, resourceEnd, this.ofResource.set())
    this.sender = this.senders.get(this.ofResource)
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
    if (++this.spans > MAX_RECORDS) throw UNUSUAL
    const spanAt = cursor.at
    const end = cursor.end(limit)
    const ofSite = this.ofSite.set()
    const ofTarget = this.ofTarget.set()
    let links: number[] | undefined
    let traceAt = 0
    let idAt = 0
    let parentAt = 0
    let kind = 0
    let status = 0
    let startUs = 0
    let endUs = 0
    while (cursor.at < end) {
      const fieldAt = cursor.at
      const tag = cursor.number()
      if (tag === ATTRIBUTE) this.readAttribute(cursor.end(end))
      else if (tag === TRACE_ID) traceAt = cursor.id(16, end)
      else if (tag === SPAN_ID) idAt = cursor.id(8, end)
      else if (tag === PARENT_ID) parentAt = cursor.id(8, end)
      else if (tag === START) startUs = cursor.timeUs()
      else if (tag === END) endUs = cursor.timeUs()
      else if (tag === KIND) kind = cursor.number()
      else if (tag === STATUS) status = this.readStatus(cursor.end(end), status)
      else if (tag === EVENT) this.readEvent(cursor.end(end))
      else if (tag === TRACE_STATE) this.readTraceState(cursor.end(end))
      else if (tag === LINK && (links?.length ?? 0) < 2 * MAX_LINKS) links = this.readLink(cursor.end(end), links)
      else {
        cursor.skip(tag, end)
        if (tag === NAME) cursor.digest(fieldAt, cursor.at, ofSite)
      }
    }
    if (cursor.at > end || !traceAt || !idAt || !startUs || endUs < startUs || endUs > this.latestUs) throw UNUSUAL
    // On a server's span these describe its many clients, and mean nothing to the site.
    if (kind >= CLIENT) ofSite.add(ofTarget.key, ofTarget.check)
    ofSite.add(kind, status)
    ofSite.add(status, kind)
    this.sender ??= this.learnSender(spanAt)
    if (this.sender.exact) ofSite.add(TRACE_ID, TRACE_ID)
    const at = into.begin(
      this.sender.resource,
      this.sites.get(ofSite) ?? this.learnSite(spanAt),
      endUs,
      endUs - startUs,
    )
    cursor.copyId(traceAt, into.words, at + TRACE, 4)
    cursor.copyId(idAt, into.words, at + SPAN, 2)
    cursor.copyId(parentAt, into.words, at + PARENT, 2)
    if (links && kind === CONSUMER) this.addLinks(links, into)
  }

  /** `links` holds the positions of a trace id and a span id for each. */
  private addLinks(links: number[], into: SpanTable): void {
    const row = into.length - 1
    for (let link = 0; link < links.length; link += 2) {
      const [traceAt, spanAt] = [links[link], links[link + 1]]
      if (traceAt && spanAt) into.addLink(row, this.cursor.hex(traceAt, 16), this.cursor.hex(spanAt, 8))
    }
  }

  private readLink(end: number, links: number[] = []): number[] {
    const { cursor } = this
    let [traceAt, spanAt] = [0, 0]
    while (cursor.at < end) {
      const tag = cursor.number()
      if (tag === TRACE_ID) traceAt = cursor.id(16, end)
      else if (tag === SPAN_ID) spanAt = cursor.id(8, end)
      else cursor.skip(tag, end)
    }
    links.push(traceAt, spanAt)
    return links
  }

  /** Only the threshold counts, since the rest may differ from trace to trace. */
  private readTraceState(end: number): void {
    const { cursor } = this
    const threshold = end > cursor.at ? thresholdIn(cursor.bytes.toString('utf8', cursor.at, end)) : ''
    this.ofSite.add(hashText(threshold, 1), hashText(threshold, 2))
    cursor.at = end
  }

  private readEvent(end: number): void {
    const { cursor, ofSite } = this
    const before = ofSite.key
    while (cursor.at < end) {
      const tag = cursor.number()
      if (tag === nested(3)) this.readAttribute(cursor.end(end), true)
      else cursor.skip(tag, end)
    }
    if (ofSite.key !== before) ofSite.add(EVENT, EVENT)
  }

  private readAttribute(end: number, ofEvent = false): void {
    const { cursor } = this
    const keyEnd = cursor.expect(nested(1), end)
    const keyAt = cursor.at
    const mayMatter = MAY_MATTER[cursor.glance(keyEnd)]
    const role = mayMatter ? ROLES.get(cursor.digest(keyAt, keyEnd, this.ofKey.set()).key) : undefined
    cursor.at = end
    if (role === undefined) return
    if (role === 'own') throw UNUSUAL
    const into = role === 'target' || role === 'url' ? this.ofTarget : this.ofSite
    if (role === 'url') cursor.digestOrigin(keyEnd, end, into)
    else cursor.digest(keyEnd, end, into)
    into.add(this.ofKey.key, this.ofKey.check + Number(ofEvent))
  }

  private readStatus(end: number, before: number): number {
    const { cursor } = this
    let code = before
    while (cursor.at < end) {
      const fieldAt = cursor.at
      const tag = cursor.number()
      if (tag === varint(3)) code = cursor.number()
      else {
        cursor.skip(tag, end)
        if (tag === nested(2)) cursor.digest(fieldAt, cursor.at, this.ofSite)
      }
    }
    if (cursor.at > end) throw UNUSUAL
    return code
  }

  private learnSender(spanAt: number): Sender {
    const sender = { resource: this.readFully(spanAt).resource, exact: this.collector?.isExact ?? false }
    this.senders.set(this.ofResource, sender)
    return sender
  }

  private learnSite(spanAt: number): SpanSite {
    const site = siteOf(this.readFully(spanAt))
    this.sites.set(this.ofSite, site)
    return site
  }

  private readFully(spanAt: number): SpanRecord {
    const { bytes } = this.cursor
    if (!this.collector) {
      this.collector = new RecordCollector()
      readResourceAt(bytes, this.resourceAt, this.collector)
    }
    readSpanAt(bytes, spanAt, this.collector)
    const record = this.collector.records.pop()
    const span = record && this.redact(record)
    if (span?.signal !== 'span') throw UNUSUAL
    return span
  }
}
