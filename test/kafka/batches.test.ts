import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { compressFrameSync } from 'lz4-napi'
import { compressSync } from 'snappy'
import { describe, expect, it } from 'vitest'
import { InputError } from '../../schemas/errors.js'
import { TooLarge } from '../../streams/compression/bound.js'
import { gzip } from '../../streams/compression/gzip.js'
import { lz4 } from '../../streams/compression/lz4.js'
import { snappy } from '../../streams/compression/snappy.js'
import { zstd } from '../../streams/compression/zstd.js'
import { decodeOtlp } from '../../streams/ingest/otlp/decode.js'
import { MAX_BATCH_BYTES } from '../../streams/kafka/batches.js'
import { kafkajsModule } from '../../streams/kafka/kafkajs.js'
import { UNREADABLE_HEADER } from '../../streams/pipeline/messages.js'

const HEADER_BYTES = 61
const MIB = 2 ** 20
const CODECS = { gzip, snappy, lz4, zstd }
const fixture = (name: string) => readFileSync(`test/kafka/fixtures/${name}.batch`)

/** What kafkajs makes of these batches as one partition's share of a fetch. */
function fetched(...batches: Buffer[]) {
  const share = Buffer.concat([Buffer.alloc(4), ...batches])
  share.writeInt32BE(share.length - 4)
  const Decoder = kafkajsModule('protocol/decoder').exports
  return kafkajsModule('protocol/requests/fetch/v4/decodeMessages').exports(new Decoder(share))
}

function withBody(batch: Buffer, body: Buffer) {
  const changed = Buffer.concat([batch.subarray(0, HEADER_BYTES), body])
  changed.writeInt32BE(changed.length - 12, 8)
  return changed
}

/** A frame of blocks that each repeat one byte 128 KiB times. */
function zstdZeros(bytes: number) {
  const blocks = Array.from({ length: bytes / 2 ** 17 }, () => [0x02, 0x00, 0x10, 0])
  blocks[blocks.length - 1][0] |= 1
  return Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, ...blocks.flat()])
}

// The java-* fixtures come from Kafka's own client, which frames snappy the xerial way.
it.each(Object.keys(CODECS))("reads a Java client's batch in %s", async (codec) => {
  const records = await fetched(fixture(`java-${codec}`))
  expect(records.map(({ offset, value }) => [offset, String(value)])).toEqual([
    ['40', 'first'],
    ['41', 'second '.repeat(20_000)],
  ])
})

// The collector-* fixtures come from a real Collector's Kafka exporter, which writes snappy as one bare block.
it.each(Object.keys(CODECS))("reads a Collector's batch in %s", async (codec) => {
  const [{ value }] = await fetched(fixture(`collector-${codec}`))
  const { records, rejected } = decodeOtlp('traces', value)
  expect([records[0], rejected]).toMatchObject([{ signal: 'span', resource: { environment: 'demo' } }, []])
})

describe.each([
  ['gzip', gzipSync],
  ['snappy', compressSync],
  ['lz4', compressFrameSync],
  ['zstd', (zeros: Buffer) => zstdZeros(zeros.length)],
] as const)('%s', (name, compress) => {
  const decompress = CODECS[name]

  it('gives what fits its bound, and refuses what does not', () => {
    const zeros = Buffer.alloc(4 * MIB)
    expect(decompress(compress(zeros), 4 * MIB).equals(zeros)).toBe(true)
    expect(() => decompress(compress(zeros), 4 * MIB - 1)).toThrow(TooLarge)
  })

  it('answers damaged bytes with an InputError, or with no more than its bound', () => {
    const bodies = ['java', 'collector'].map((client) => fixture(`${client}-${name}`).subarray(HEADER_BYTES))
    const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 })
    const property = fc.property(fc.constantFrom(...bodies), changes, fc.option(fc.nat()), (body, edits, cut) => {
      const bytes = Buffer.from(body.subarray(0, cut === null ? undefined : cut % body.length))
      for (const [at, byte] of edits) bytes[at % bytes.length] = byte
      try {
        return decompress(bytes, 4 * MIB).length <= 4 * MIB
      } catch (error) {
        return error instanceof InputError
      }
    })
    fc.assert(property, { seed: 5, numRuns: 300 })
  })
})

it.each([
  ['a bomb', zstdZeros(2 * MAX_BATCH_BYTES), 'it may hold 64 MiB'],
  ['garbage', Buffer.from('not zstd at all'), 'bad zstd'],
])('stands one message in for a batch that is %s, at its last offset', async (_, body, reason) => {
  const bad = withBody(fixture('java-zstd'), body)
  bad.writeBigInt64BE(42n)
  expect(await fetched(fixture('java-lz4'), bad)).toMatchObject([
    { offset: '40' },
    { offset: '41' },
    { offset: '43', value: bad, headers: { [UNREADABLE_HEADER]: expect.stringContaining(reason) } },
  ])
})

it('leaves batches for the next fetch once this one has grown to 16 MiB', async () => {
  const records = await fetched(...Array(1000).fill(fixture('java-zstd')))
  expect(records.length).toBe(2 * 120)
})

it('leaves a batch that the fetch cut off', async () => {
  expect(await fetched(fixture('java-gzip'), fixture('java-gzip').subarray(0, 100))).toHaveLength(2)
})
