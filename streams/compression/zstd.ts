import { decompress } from 'fzstd'
import { decompressor, moreThan } from './bound.js'

const MAGIC = 0xfd2fb528
const MAX_BLOCK_BYTES = 128 * 1024
const REPEATED_BYTE_BLOCK = 1

/** The memory that a frame asks for, and where its blocks begin (RFC 8878, section 3.1.1.1). */
function readHeader(frame: Buffer): { askedBytes: number; blocksAt: number; checksumBytes: number } {
  if (frame.readUInt32LE(0) !== MAGIC) throw new Error('it is not a frame')
  const flags = frame.readUInt8(4)
  const singleSegment = (flags >> 5) & 1
  const window = frame.readUInt8(5)
  const windowBytes = singleSegment ? 0 : 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8)
  const sizeAt = 6 - singleSegment + ((1 << (flags & 3)) >> 1)
  const blocksAt = sizeAt + (flags >> 6 ? 1 << (flags >> 6) : singleSegment)
  const contentBytes = frame.subarray(sizeAt, blocksAt).reduceRight((size, byte) => size * 256 + byte, 0)
  return { askedBytes: Math.max(windowBytes, contentBytes), blocksAt, checksumBytes: flags & 4 }
}

/** The library has no limit of its own, so this reads the most that the frames can hold from their headers. */
function mostBytesIn(frames: Buffer): number {
  let most = 0
  for (let at = 0; at < frames.length; ) {
    const { askedBytes, blocksAt, checksumBytes } = readHeader(frames.subarray(at))
    let blockBytes = 0
    at += blocksAt
    for (let isLast = false; !isLast; ) {
      const header = frames.readUIntLE(at, 3)
      isLast = (header & 1) === 1
      blockBytes += Math.max(MAX_BLOCK_BYTES, header >> 3)
      at += 3 + (((header >> 1) & 3) === REPEATED_BYTE_BLOCK ? 1 : header >> 3)
    }
    at += checksumBytes
    most += Math.max(askedBytes, blockBytes)
  }
  return most
}

export const zstd = decompressor('zstd', (bytes, maxBytes) => {
  if (mostBytesIn(bytes) > maxBytes) throw moreThan(maxBytes)
  const { buffer, byteOffset, length } = decompress(bytes)
  return Buffer.from(buffer, byteOffset, length)
})
