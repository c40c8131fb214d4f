import type { KafkaMessage } from 'kafkajs'
import { messageOf } from '../../schemas/errors.js'
import { gzip } from '../compression/gzip.js'
import { lz4 } from '../compression/lz4.js'
import { snappy } from '../compression/snappy.js'
import { zstd } from '../compression/zstd.js'
import { UNREADABLE_HEADER } from '../pipeline/messages.js'
import { kafkajs, kafkajsModule } from './kafkajs.js'

export const MAX_BATCH_BYTES = 64 * 2 ** 20
/** kafkajs passes a batch's messages as the arguments of one call. */
const MAX_BATCH_MESSAGES = 50_000
/** Once a partition's share of a fetch has grown to this, its other batches are left for the next fetch. */
const FETCH_BUDGET_BYTES = 16 * 2 ** 20
const PART_OVERHEAD_BYTES = 100
/** Where the fields of a record batch's header lie. */
const AT = { length: 8, body: 12, lastOffsetDelta: 23, maxTimestamp: 35, count: 57 }

/** On this, kafkajs keeps what it has decoded, and fetches the rest again. */
const END_OF_SHARE = Object.assign(new Error('the share ends here'), { name: 'KafkaJSPartialMessageError' })

/** One partition's share of a fetch. */
interface Share {
  buffer: Buffer
  offset: number
}
interface Decoded {
  records: Pick<KafkaMessage, 'key' | 'value' | 'headers'>[]
}

const { CompressionCodecs, CompressionTypes } = kafkajs
for (const [type, decompress] of [
  [CompressionTypes.GZIP, gzip],
  [CompressionTypes.Snappy, snappy],
  [CompressionTypes.LZ4, lz4],
  [CompressionTypes.ZSTD, zstd],
] as const) {
  CompressionCodecs[type] = () => ({ decompress: (bytes: Buffer) => decompress(bytes, MAX_BATCH_BYTES) })
}

/** One message at the batch's last offset, which holds its bytes and says what was wrong. */
function standIn(batch: Buffer, reason: string): Decoded {
  const record = {
    offset: String(batch.readBigInt64BE(0) + BigInt(batch.readInt32BE(AT.lastOffsetDelta))),
    timestamp: String(batch.readBigInt64BE(AT.maxTimestamp)),
    key: null,
    value: batch,
    headers: { [UNREADABLE_HEADER]: `a batch of ${batch.readInt32BE(AT.count)} cannot be read: ${reason}` },
    batchContext: {},
  }
  return { records: [record] }
}

function bytesOf({ key, value, headers = {} }: Decoded['records'][number]): number {
  const parts = [key, value, ...Object.entries(headers).flat(2)]
  return parts.reduce((sum, part) => sum + (part?.length ?? 0) + PART_OVERHEAD_BYTES, 0)
}

const decoder = kafkajsModule<(share: Share) => Promise<Decoded>>('protocol/recordBatch/v0/decoder')
const decodeStrictly = decoder.exports
const decodedBytes = new WeakMap<Share, number>()

async function decodeBatch(share: Share): Promise<Decoded> {
  const start = share.offset
  const end = start + AT.body + share.buffer.readInt32BE(start + AT.length)
  const spentBytes = decodedBytes.get(share) ?? 0
  if (end > share.buffer.length || spentBytes >= FETCH_BUDGET_BYTES) throw END_OF_SHARE
  const batch = share.buffer.subarray(start, end)
  try {
    if (batch.readInt32BE(AT.count) > MAX_BATCH_MESSAGES) throw new Error(`it may hold ${MAX_BATCH_MESSAGES} messages`)
    const decoded = await decodeStrictly(share)
    decodedBytes.set(share, spentBytes + decoded.records.reduce((sum, record) => sum + bytesOf(record), 0))
    return decoded
  } catch (error) {
    decodedBytes.set(share, FETCH_BUDGET_BYTES)
    return standIn(batch, messageOf(error))
  }
}
// kafkajs 2.2.4 fails a whole fetch on one bad batch, and so never gets past it. It loads this module at its first fetch.
decoder.exports = decodeBatch
