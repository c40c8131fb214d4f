import { mix } from '../../spans/ids.js'
import { microseconds, nested } from './wire.js'

/** Thrown for whatever the ordinary reader must handle. It is no `Error`, whose stack trace would be wasted. */
export const UNUSUAL = Symbol('unusual')

export const GLANCES = 4096
const SLASH = 0x2f

/** A hash of 64 bits, in two halves. */
export class Digest {
  key = 1
  check = 2

  set(key = 1, check = 2): this {
    this.key = key
    this.check = check
    return this
  }

  add(key: number, check: number): void {
    this.set(mix(this.key, key), mix(this.check, check))
  }
}

/** Steps through protobuf as the usual encoders write it. It explains nothing: see `Wire` for a reader that does. */
export class Cursor {
  at = 0
  private readonly view: DataView

  constructor(readonly bytes: Buffer) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  }

  /** A varint of up to 28 bits. */
  number(): number {
    const first = this.view.getUint8(this.at++)
    if (first < 0x80) return first
    let value = first & 0x7f
    for (let shift = 7; shift < 28; shift += 7) {
      const byte = this.view.getUint8(this.at++)
      value |= (byte & 0x7f) << shift
      if (byte < 0x80) return value
    }
    throw UNUSUAL
  }

  /** Reads a length, and gives the position where that many bytes end. */
  end(limit: number): number {
    const end = this.number() + this.at
    if (end > limit) throw UNUSUAL
    return end
  }

  /** Enters a field whose tag is this one byte, and gives its end. */
  expect(tag: number, limit: number): number {
    if (this.view.getUint8(this.at++) !== tag) throw UNUSUAL
    return this.end(limit)
  }

  skip(tag: number, limit: number): void {
    const type = tag & 7
    if (type === 2) this.at = this.end(limit)
    else if (type === 0) this.number()
    else if (type === 5) this.at += 4
    else if (type === 1) this.at += 8
    else throw UNUSUAL
    if (tag < 8 || this.at > limit) throw UNUSUAL
  }

  timeUs(): number {
    const { view, at } = this
    this.at += 8
    return microseconds(view.getUint32(at, true), view.getUint32(at + 4, true))
  }

  /** Passes an id of this length, and gives its position; 0 if it is empty or all zeros. */
  id(length: number, limit: number): number {
    const end = this.end(limit)
    const start = this.at
    this.at = end
    if (end !== start && end - start !== length) throw UNUSUAL
    for (let at = start; at < end; at += 4) if (this.view.getInt32(at) !== 0) return start
    return 0
  }

  /** Position 0 gives zeros. */
  copyId(from: number, words: Int32Array, to: number, count: number): void {
    for (let word = 0; word < count; word++) words[to + word] = from && this.view.getInt32(from + word * 4)
  }

  /** A number under `GLANCES` that tells most keys apart, by the length and the last bytes of one that ends here. */
  glance(end: number): number {
    return end - this.at < 4 ? 0 : mix(end - this.at, this.view.getInt32(end - 4)) & (GLANCES - 1)
  }

  hex(at: number, length: number): string {
    return this.bytes.toString('hex', at, at + length)
  }

  /** Adds the URL in an attribute's value to the digest, without the path, which differs from span to span. */
  digestOrigin(from: number, to: number, into: Digest): void {
    const { bytes } = this
    this.at = from
    this.expect(nested(1), this.expect(nested(2), to))
    let end = this.at
    while (end < to && (bytes[end] !== SLASH || bytes[end - 1] === SLASH || bytes[end + 1] === SLASH)) end++
    this.digest(this.at, end, into)
    this.at = to
  }

  /** Adds a run of bytes to the digest. */
  digest(from: number, to: number, into: Digest): Digest {
    const { view } = this
    let key = mix(into.key, to - from)
    let { check } = into
    let at = from
    for (; at + 4 <= to; at += 4) {
      const word = view.getInt32(at, true)
      key = mix(key, word)
      check = mix(check, word)
    }
    let tail = 0
    for (; at < to; at++) tail = (tail << 8) | view.getUint8(at)
    return into.set(mix(key, tail), mix(check, tail))
  }
}
