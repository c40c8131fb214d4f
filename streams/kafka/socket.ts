import { setMaxListeners } from 'node:events'
import net from 'node:net'
import { addAbortSignal } from 'node:stream'
import tls from 'node:tls'
import type { ISocketFactory } from 'kafkajs'

const KEEP_ALIVE_MS = 60_000
const READ_BYTES = 2 ** 16

/** Gathers whole responses in one buffer that is used again and again. */
export class Responses {
  private buffer = Buffer.allocUnsafeSlow(READ_BYTES)
  private filled = 0

  constructor(private readonly onResponse: (bytes: Buffer) => void) {}

  /** Where the next bytes are to be put. */
  room(): Buffer {
    if (this.buffer.length - this.filled < READ_BYTES) {
      const larger = Buffer.allocUnsafeSlow(this.buffer.length * 2)
      this.buffer.copy(larger, 0, 0, this.filled)
      this.buffer = larger
    }
    return this.buffer.subarray(this.filled)
  }

  received(count: number): void {
    const { buffer } = this
    this.filled += count
    let start = 0
    while (start + 4 <= this.filled) {
      const end = start + 4 + buffer.readUInt32BE(start)
      if (end > this.filled) break
      const response = buffer.subarray(start, end)
      // kafkajs copies every response but a connection's first few, which are short.
      this.onResponse(response.length < READ_BYTES ? Buffer.from(response) : response)
      start = end
    }
    if (start > 0) this.filled = buffer.copy(buffer, 0, start, this.filled)
  }
}

/**
 * As kafkajs's own, but with no new buffer for each read: collecting those cost more than decoding the spans in them.
 * `closed` ends every socket and refuses new ones.
 */
export function socketFactory(closed: AbortSignal): ISocketFactory {
  setMaxListeners(0, closed)
  return ({ host, port, ssl, onConnect }) => {
    closed.throwIfAborted()
    const responses = new Responses((bytes) => socket.emit('data', bytes))
    const onread: net.OnReadOpts = {
      buffer: () => responses.room(),
      callback(count) {
        responses.received(count)
        return true
      },
    }
    const options = { host, port, onread }
    const socket: net.Socket = ssl
      ? tls.connect({ ...options, ...(!net.isIP(host) && { servername: host }), ...ssl }, onConnect)
      : net.connect(options, onConnect)
    // Not with the `signal` option, whose listener outlives the socket.
    return addAbortSignal(closed, socket).setKeepAlive(true, KEEP_ALIVE_MS)
  }
}
