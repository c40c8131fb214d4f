// The streams that all the columns of one message are written to, one column after another.
import { z } from 'zod'
import { Bytes } from './avro.js'

export const Streams = z.object({
  /** Avro longs, one after another. */
  integers: Bytes,
  /** Little-endian doubles. */
  doubles: Bytes,
  /** A JSON list that has each string once. */
  strings: z.string(),
  /** Each line is the JSON of an object that recurs from message to message. */
  objects: z.string(),
  blobs: z.array(Bytes),
})
export type Streams = z.infer<typeof Streams>

const MAX_INTEGER_BYTES = 8
/** Writers take turns with it. */
let scratch = Buffer.allocUnsafeSlow(2 ** 16)

export class StreamWriter {
  readonly doubles: number[] = []
  readonly objects: string[] = []
  readonly blobs: Buffer[] = []
  private readonly places = new Map<string, number>()
  private length = 0

  integer(value: number): void {
    if (this.length + MAX_INTEGER_BYTES > scratch.length) scratch = Buffer.concat([scratch], 2 * scratch.length)
    if ((value | 0) === value) {
      let rest = ((value << 1) ^ (value >> 31)) >>> 0
      for (; rest >= 128; rest >>>= 7) scratch[this.length++] = rest | 128
      scratch[this.length++] = rest
      return
    }
    if (!Number.isSafeInteger(value)) throw new Error(`${value} is not a safe integer`)
    // The sign goes in the first byte, since twice a safe integer may not be one.
    let rest = value < 0 ? -value - 1 : value
    let byte = ((rest & 63) << 1) | Number(value < 0)
    for (rest = Math.floor(rest / 64); rest > 0; rest = Math.floor(rest / 128)) {
      scratch[this.length++] = byte | 128
      byte = rest & 127
    }
    scratch[this.length++] = byte
  }

  /** Writes 0 for the next new string, or else 1 plus its place. */
  string(text: string): void {
    const place = this.places.get(text)
    if (place === undefined) this.places.set(text, this.places.size + 1)
    this.integer(place ?? 0)
  }

  /** Its bytes are valid until the next writer begins. */
  get streams(): Streams {
    const doubles = Buffer.from(Float64Array.from(this.doubles).buffer)
    return {
      integers: scratch.subarray(0, this.length),
      doubles,
      strings: JSON.stringify([...this.places.keys()]),
      objects: this.objects.join('\n'),
      blobs: this.blobs,
    }
  }
}

export function present<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new Error(`${what} is missing`)
  return value
}

const MAX_NAME_CHARS = 4 * 2 ** 20
const names = new Map<string, string>()
let nameChars = 0

/** The same string for equal names, which are then compared and looked up without being read. */
function interned(name: string): string {
  const known = names.get(name)
  if (known !== undefined) return known
  nameChars += name.length
  if (nameChars > MAX_NAME_CHARS) {
    names.clear()
    nameChars = name.length
  }
  names.set(name, name)
  return name
}

export class StreamReader {
  private readonly integers: Buffer
  private readonly strings: unknown[]
  private readonly objects: string[]
  private readonly next = { integer: 0, double: 0, string: 0, object: 0, blob: 0 }

  constructor(private readonly streams: Streams) {
    this.integers = streams.integers
    this.strings = JSON.parse(streams.strings)
    this.objects = streams.objects.split('\n')
  }

  /** Every value takes a byte at least, so no column can be longer than this. */
  get bytesLeft(): number {
    return this.integers.length - this.next.integer
  }

  integer(): number {
    const { integers, next } = this
    let byte = present(integers[next.integer++], 'a number')
    const isNegative = byte & 1
    let value = (byte & 127) >> 1
    for (let scale = 64; byte >= 128; scale *= 128) {
      byte = present(integers[next.integer++], 'a number')
      value += (byte & 127) * scale
      if (!(value <= Number.MAX_SAFE_INTEGER)) throw new Error('a number is too large')
    }
    return isNegative ? -value - 1 : value
  }

  double(): number {
    return this.streams.doubles.readDoubleLE(8 * this.next.double++)
  }

  string(code: number, isName: boolean): string {
    const place = code === 0 ? this.next.string++ : code - 1
    const text = this.strings[place]
    if (typeof text !== 'string') throw new Error('a string is missing')
    if (!isName || code > 0) return text
    const name = interned(text)
    this.strings[place] = name
    return name
  }

  object(): string {
    return present(this.objects[this.next.object++], 'an object')
  }

  blob(): Buffer {
    return present(this.streams.blobs[this.next.blob++], 'a blob')
  }
}
