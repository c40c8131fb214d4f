import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Responses } from '../../streams/kafka/socket.js'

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
