import { uncompressSync } from 'snappy'
import { decompressor, moreThan } from './bound.js'

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1')
const XERIAL_HEADER_BYTES = 16

/** Java's clients write a header and then blocks, each after its length. Other clients write one bare block. */
function* blocksOf(bytes: Buffer): Iterable<Buffer> {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return yield bytes
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at)
    yield bytes.subarray(at + 4, end)
    at = end
  }
}

/** A block begins with its decompressed size as a varint, and the library holds it to that. */
function declaredBytes(block: Buffer): number {
  let size = 0
  for (let at = 0; at < 5; at++) {
    const byte = block.readUInt8(at)
    size += (byte & 0x7f) * 2 ** (7 * at)
    if (byte < 0x80) return size
  }
  throw new Error('it does not begin with a size')
}

export const snappy = decompressor('snappy', (bytes, maxBytes) => {
  const parts: Buffer[] = []
  let size = 0
  for (const block of blocksOf(bytes)) {
    const blockBytes = declaredBytes(block)
    size += blockBytes
    if (size > maxBytes) throw moreThan(maxBytes)
    if (blockBytes > 0) parts.push(uncompressSync(block) as Buffer)
  }
  return parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts)
})
