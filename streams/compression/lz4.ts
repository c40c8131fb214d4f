import { decompressFrameSync } from 'lz4-napi'
import { decompressor, moreThan } from './bound.js'

const MAGIC = 0x184d2204
const MAX_RATIO = 255
const FLAGS = { dictionary: 1, contentChecksum: 4, contentSize: 8, blockChecksums: 16 }

/** The library has no limit of its own, so this reads the most that a frame can hold from its blocks' headers. */
function mostBytesIn(frame: Buffer): number {
  if (frame.readUInt32LE(0) !== MAGIC) throw new Error('it is not a frame')
  const optional = (flag: number, bytes: number): number => (frame.readUInt8(4) & flag ? bytes : 0)
  const maxBlockBytes = 4 ** (4 + ((frame.readUInt8(5) >> 4) & 7))
  let at = 7 + optional(FLAGS.contentSize, 8) + optional(FLAGS.dictionary, 4)
  let most = 0
  for (let header = frame.readInt32LE(at); header !== 0; header = frame.readInt32LE(at)) {
    const length = header & 0x7fffffff
    const isStored = header < 0
    most += isStored ? length : Math.min(maxBlockBytes, length * MAX_RATIO)
    at += 4 + length + optional(FLAGS.blockChecksums, 4)
  }
  if (at + 4 + optional(FLAGS.contentChecksum, 4) !== frame.length) throw new Error('it is not one whole frame')
  return most
}

export const lz4 = decompressor('lz4', (bytes, maxBytes) => {
  if (mostBytesIn(bytes) > maxBytes) throw moreThan(maxBytes)
  return decompressFrameSync(bytes)
})
