import { kafkajsModule } from './kafkajs.js'

interface Encoder {
  /** What was written before the content of `buf`. */
  pieces?: Buffer[]
  buf: Buffer
  offset: number
  readonly buffer: Buffer
  size(this: Encoder): number
  writeBufferInternal(this: Encoder, bytes: Buffer): void
  writeEncoder(this: Encoder, inner: Encoder): Encoder
  writeEncoderArray(this: Encoder, inner: Encoder[]): Encoder
}

/** Anything shorter is copied at once. */
const LARGE_BYTES = 4096

// kafkajs 2.2.4 copies a message eleven times on its way into a request, each time into a new buffer of up to twice its
// size. Collecting those buffers took a fifth of the router's CPU. Here large pieces are joined only when they are read.
const { prototype } = kafkajsModule<{ prototype: Encoder }>('protocol/encoder').exports
const copy = prototype.writeBufferInternal

prototype.writeBufferInternal = function (bytes) {
  if (bytes.length < LARGE_BYTES) return copy.call(this, bytes)
  this.pieces ??= []
  this.pieces.push(this.buf.subarray(0, this.offset), bytes)
  this.buf = this.buf.subarray(this.offset)
  this.offset = 0
}

prototype.writeEncoder = function (inner) {
  for (const piece of inner.pieces ?? []) this.writeBufferInternal(piece)
  this.writeBufferInternal(inner.buf.subarray(0, inner.offset))
  return this
}

prototype.writeEncoderArray = function (inner) {
  for (const each of inner) this.writeEncoder(each)
  return this
}

prototype.size = function () {
  return (this.pieces ?? []).reduce((sum, piece) => sum + piece.length, this.offset)
}

Object.defineProperty(prototype, 'buffer', {
  get(this: Encoder): Buffer {
    const rest = this.buf.subarray(0, this.offset)
    return this.pieces ? Buffer.concat([...this.pieces, rest]) : rest
  },
})
