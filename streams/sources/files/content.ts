import { createReadStream } from 'node:fs'
import { pipeline, Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { unreadable } from './list.js'

const CHUNK_BYTES = 128 * 1024
const HEAD_BYTES = 64 * 1024

/** A stream whose beginning can be looked at before it is read. */
export interface Content {
  head: Buffer
  chunks: AsyncIterable<Buffer>
}

async function peek(source: AsyncIterable<Buffer>): Promise<Content> {
  const iterator = source[Symbol.asyncIterator]()
  let head = Buffer.alloc(0)
  while (head.length < HEAD_BYTES) {
    const next = await iterator.next()
    if (next.done) break
    head = Buffer.concat([head, next.value])
  }
  async function* chunks(): AsyncIterable<Buffer> {
    try {
      yield head
      yield* { [Symbol.asyncIterator]: () => iterator }
    } finally {
      await iterator.return?.()
    }
  }
  return { head, chunks: chunks() }
}

async function* explained(path: string, chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  try {
    yield* chunks
  } catch (error) {
    throw unreadable(path, error)
  }
}

/** The file's bytes, decompressed if they need it. */
export async function openContent(path: string): Promise<Content> {
  const stored = await peek(explained(path, createReadStream(path, { highWaterMark: CHUNK_BYTES })))
  if (stored.head[0] !== 0x1f || stored.head[1] !== 0x8b) return stored
  const gunzip = pipeline(Readable.from(stored.chunks), createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
  return peek(explained(path, gunzip))
}
