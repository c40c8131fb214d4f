import protobuf from 'protobufjs/minimal.js'
import { TooLarge } from '../../compression/bound.js'
import type { Attributes } from '../meaning/attributes.js'
import { MAX_DEPTH } from './items.js'

// A protobuf tag is the field's number shifted left by three bits, then its wire type.
export const varint = (field: number): number => field << 3
export const fixed64 = (field: number): number => (field << 3) | 1
export const nested = (field: number): number => (field << 3) | 2

const TWO_32 = 2 ** 32

/** Nanoseconds overflow a double, so each half is divided on its own. */
export function microseconds(low: number, high: number): number {
  const whole = Math.floor(high / 1000)
  return whole * TWO_32 + Math.floor(((high - whole * 1000) * TWO_32 + low) / 1000)
}

export const tooManyValues = (most: number): TooLarge => new TooLarge(`it may hold ${most.toLocaleString('en')} values`)

const ASCII = /^[ -~]*$/
const MAX_NAME_BYTES = 200
const NAMES = new Array<string>(4096).fill('')

/** Sets of attributes, by their bytes. As maps they take about ten times as much. */
const SHARED = new Map<string, Attributes>()
const MAX_SHARED_BYTES = 4000
const MAX_ALL_SHARED_BYTES = 4 * 2 ** 20
let sharedBytes = 0

/** Reads chosen fields of protobuf messages and skips the rest, which is several times faster than decoding it all. */
export class Wire {
  readonly reader: protobuf.Reader
  private readonly bytes: Buffer

  private values = 0

  /** `maxValues` bounds the nested messages and the packed numbers that are read. */
  constructor(
    bytes: Uint8Array,
    at = 0,
    private readonly maxValues = Number.POSITIVE_INFINITY,
  ) {
    this.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
    this.reader = protobuf.Reader.create(this.bytes)
    this.reader.pos = at
  }

  /** The tag of the next field before `end`, or 0 there. The caller consumes its value, or calls `skip`. */
  next(end: number): number {
    const { reader } = this
    if (reader.pos > end) throw new Error(`a field runs past the end of its message at byte ${end}`)
    if (reader.pos === end) {
      this.count()
      return 0
    }
    const tag = reader.uint32()
    if (tag < 8 || (tag & 7) === 3) throw new Error(`no field can begin at byte ${reader.pos - 1}`)
    return tag
  }

  skip(tag: number): void {
    this.reader.skipType(tag & 7)
  }

  /** Calls `read` with each tag up to `end`. It consumes the field's value, or leaves it to be skipped. */
  fields(end: number, read: (tag: number) => unknown): void {
    for (let tag = this.next(end); tag; tag = this.next(end)) {
      const { pos } = this.reader
      read(tag)
      if (this.reader.pos === pos) this.skip(tag)
    }
  }

  /** Reads a length, and gives the position where that many bytes end. */
  end(): number {
    const end = this.reader.uint32() + this.reader.pos
    if (end > this.reader.len) throw new Error(`it is cut off at byte ${this.reader.len}`)
    return end
  }

  /** Reads the nested message twice, since protobuf does not promise that its header fields precede its items. */
  twice(readHeader: (tag: number) => unknown, readItems: (tag: number) => unknown): void {
    const end = this.end()
    const start = this.reader.pos
    this.fields(end, readHeader)
    this.reader.pos = start
    this.fields(end, readItems)
  }

  text(encoding: 'utf8' | 'hex' | 'base64' = 'utf8'): string {
    const end = this.end()
    const start = this.reader.pos
    this.reader.pos = end
    return this.bytes.toString(encoding, start, end)
  }

  /** Like `text`, but quicker for the short names that recur. */
  name(): string {
    const { bytes, reader } = this
    const end = this.end()
    const start = reader.pos
    reader.pos = end
    let hash = 0
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + (bytes[at] as number)) | 0
    const known = NAMES[hash & (NAMES.length - 1)] as string
    let same = 0
    if (known.length === end - start)
      while (same < known.length && known.charCodeAt(same) === bytes[start + same]) same++
    if (same === end - start) return same ? known : ''
    const name = bytes.toString('utf8', start, end)
    if (name.length <= MAX_NAME_BYTES && ASCII.test(name)) NAMES[hash & (NAMES.length - 1)] = name
    return name
  }

  /**
   * Reads the run of KeyValues with this tag whose first tag has just been read. The same bytes mostly give the same
   * map again, so it must not be changed.
   */
  sharedAttributes(tag: number, limit: number): Attributes {
    const { bytes, reader } = this
    const start = reader.pos
    for (reader.pos = this.end(); reader.pos < limit && bytes[reader.pos] === tag; reader.pos = this.end()) reader.pos++
    const end = reader.pos
    const key = end - start <= MAX_SHARED_BYTES ? bytes.toString('latin1', start, end) : ''
    const known = SHARED.get(key)
    if (known) return known
    const attributes = new Map<string, unknown>()
    for (reader.pos = start - 1; reader.pos < end; this.attribute(attributes)) reader.pos++
    sharedBytes += key.length
    if (sharedBytes > MAX_ALL_SHARED_BYTES) {
      SHARED.clear()
      sharedBytes = 0
    }
    if (key) SHARED.set(key, attributes)
    return attributes
  }

  timeUs(): number {
    return microseconds(this.reader.fixed32(), this.reader.fixed32())
  }

  fixedInteger(): number {
    return this.reader.fixed32() + this.reader.sfixed32() * TWO_32
  }

  integer(): number {
    return protobuf.util.LongBits.from(this.reader.int64()).toNumber()
  }

  /** Calls `read` for each number of a repeated field, packed or not. */
  repeated(tag: number, read: () => unknown): void {
    if ((tag & 7) !== 2) read()
    else for (const end = this.end(); this.reader.pos < end; this.count()) read()
  }

  /** Passes a nested message, and gives the position from which to read it later. */
  passOver(): number {
    const { pos } = this.reader
    this.reader.pos = this.end()
    this.count()
    return pos
  }

  private count(): void {
    if (++this.values > this.maxValues) throw tooManyValues(this.maxValues)
  }

  /** Reads a KeyValue into the map, if its key is wanted. */
  attribute(into: Map<string, unknown>, wanted?: Set<string>, depth = 0): void {
    let key: string | undefined
    let value: unknown
    for (let end = this.end(), tag = this.next(end); tag; tag = this.next(end)) {
      if (tag === nested(1)) key = this.name()
      else if (tag === nested(2) && (key === undefined || !wanted || wanted.has(key))) value = this.anyValue(depth)
      else this.skip(tag)
    }
    if (value !== undefined) into.set(key ?? '', value)
  }

  anyValue(depth = 0): unknown {
    if (depth > MAX_DEPTH) throw new Error(`a value is nested more than ${MAX_DEPTH} deep`)
    let value: unknown
    for (let end = this.end(), tag = this.next(end); tag; tag = this.next(end)) {
      if (tag === nested(1)) value = this.text()
      else if (tag === varint(2)) value = this.reader.bool()
      else if (tag === varint(3)) value = this.integer()
      else if (tag === fixed64(4)) value = this.reader.double()
      else if (tag === nested(7)) value = this.text('base64')
      else if (tag === nested(5)) value = this.list(depth + 1)
      else if (tag === nested(6)) value = this.object(depth + 1)
      else this.skip(tag)
    }
    return value
  }

  private list(depth: number): unknown[] {
    const items: unknown[] = []
    this.fields(this.end(), (tag) => tag === nested(1) && items.push(this.anyValue(depth)))
    return items
  }

  private object(depth: number): Record<string, unknown> {
    const entries = new Map<string, unknown>()
    this.fields(this.end(), (tag) => tag === nested(1) && this.attribute(entries, undefined, depth))
    return Object.fromEntries(entries)
  }
}
