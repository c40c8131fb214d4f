import { createReadStream } from 'node:fs'
import { pipeline, Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { Decompress } from 'fzstd'
import { unreadable } from '../../schemas/errors.js'

const CHUNK_BYTES = 64 * 1024
const HEAD_BYTES = 64 * 1024
/** The head grows this far to hold a few whole lines, since a table of many series has a very long header. */
const MAX_HEAD_BYTES = 4 * 1024 * 1024
const HEAD_LINES = 5
/** The most that is parsed in one piece: a line, a JSON document or a protobuf message. */
export const MAX_PIECE_BYTES = 256 * 1024 * 1024

/** A stream whose beginning can be looked at before it is read. */
export interface Content {
  head: Buffer
  chunks: AsyncIterable<Buffer>
  compression: '' | 'gzip' | 'zstd'
  close(): Promise<unknown>
}

async function peek(
  path: string,
  source: AsyncIterable<Buffer>,
  compression: Content['compression'],
): Promise<Content> {
  const iterator = source[Symbol.asyncIterator]()
  const next = (): Promise<IteratorResult<Buffer>> =>
    iterator.next().catch((error) => Promise.reject(unreadable(path, error)))
  let head = Buffer.alloc(0)
  let lines = 0
  while (head.length < (lines < HEAD_LINES ? MAX_HEAD_BYTES : HEAD_BYTES)) {
    const { done, value } = await next()
    if (done) break
    head = Buffer.concat([head, value])
    for (let at = value.indexOf(10); at >= 0 && lines < HEAD_LINES; at = value.indexOf(10, at + 1)) lines++
  }
  async function* chunks(): AsyncIterable<Buffer> {
    yield head
    for (let chunk = await next(); !chunk.done; chunk = await next()) yield chunk.value
  }
  return { head, chunks: chunks(), compression, close: async () => iterator.return?.() }
}

async function* unzstd(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const ready: Buffer[] = []
  const stream = new Decompress((bytes) => ready.push(Buffer.from(bytes)))
  for await (const chunk of chunks) {
    stream.push(chunk)
    yield* ready.splice(0)
  }
  stream.push(new Uint8Array(), true)
  yield* ready
}

export function startsWith(bytes: Buffer, hex: string): boolean {
  return bytes.toString('hex', 0, hex.length / 2) === hex
}

export const ZSTD_MAGIC = '28b52ffd'

/** The file's bytes, decompressed if they need it. */
export async function openContent(path: string): Promise<Content> {
  const stored = await peek(path, createReadStream(path, { highWaterMark: CHUNK_BYTES }), '')
  const gzip = startsWith(stored.head, '1f8b')
  if (!gzip && !startsWith(stored.head, ZSTD_MAGIC)) return stored
  const chunks = gzip
    ? pipeline(Readable.from(stored.chunks), createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
    : unzstd(stored.chunks)
  const plain = await peek(path, chunks, gzip ? 'gzip' : 'zstd')
  return { ...plain, close: () => plain.close().finally(stored.close) }
}
