import { getEventListeners, once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { Responses, socketFactory } from '../../streams/kafka/socket.js'

function framed(size: number): Buffer {
  const response = Buffer.alloc(4 + size, `${size},`)
  response.writeUInt32BE(size)
  return response
}

test('responses come out whole and in order, however the reads cut them', () => {
  const size = fc.oneof(fc.nat(20), fc.nat(300_000))
  const property = fc.property(fc.array(size), fc.infiniteStream(size), (sizes, reads) => {
    const sent = Buffer.concat(sizes.map(framed))
    const heard: Buffer[] = []
    // Like kafkajs, this may keep a short response as it is.
    const responses = new Responses((bytes) => heard.push(bytes.length < 1000 ? bytes : Buffer.from(bytes)))
    for (let at = 0; at < sent.length; ) {
      const count = sent.copy(responses.room(), 0, at, at + 1 + reads.next().value)
      responses.received(count)
      at += count
    }
    expect(heard.map(({ length }) => length - 4)).toEqual(sizes)
    expect(Buffer.concat(heard).equals(sent)).toBe(true)
  })
  fc.assert(property, { seed: 1, numRuns: 100 })
})

test('the signal ends the open sockets, and holds on to none that has ended', async () => {
  const server = createServer((socket) => socket.on('error', () => {})).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  const closing = new AbortController()
  const factory = socketFactory(closing.signal)
  const connect = () =>
    factory({ host: '127.0.0.1', port: (server.address() as AddressInfo).port, ssl: null, onConnect() {} })

  await once(connect().end(), 'close')
  expect(getEventListeners(closing.signal, 'abort')).toEqual([])

  const open = connect()
  await once(open, 'connect')
  closing.abort(new Error('closed'))
  await once(open, 'error')
  expect(open.destroyed).toBe(true)
  expect(connect).toThrow('closed')
})
