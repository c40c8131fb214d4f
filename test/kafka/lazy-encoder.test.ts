import fc from 'fast-check'
import { expect, test } from 'vitest'
import { kafkajsModule } from '../../streams/kafka/kafkajs.js'

const produce = kafkajsModule('protocol/requests/produce/v7/request').exports
const frame = kafkajsModule('protocol/request').exports

async function encode(sizes: number[][]): Promise<{ bytes: Buffer; isLazy: boolean }> {
  const partitions = sizes.map((own, partition) => ({
    partition,
    messages: own.map((size) => ({ value: Buffer.alloc(size, `${size}`), headers: { size: `${size}` }, timestamp: 1 })),
  }))
  const request = produce({ acks: -1, timeout: 1, topicData: [{ topic: 'records', partitions }] })
  const encoder = await frame({ correlationId: 1, clientId: 'test', request })
  return { bytes: encoder.buffer, isLazy: 'pieces' in encoder }
}

test('a request has the same bytes as kafkajs gives it by itself', async () => {
  const size = fc.oneof(fc.nat(600), fc.integer({ min: 4090, max: 4100 }), fc.nat(100_000))
  const requests = fc.sample(fc.array(fc.array(size, { minLength: 1 }), { minLength: 1, maxLength: 3 }), {
    seed: 1,
    numRuns: 50,
  })
  const before = await Promise.all(requests.map(encode))
  await import('../../streams/kafka/lazy-encoder.js')
  const after = await Promise.all(requests.map(encode))
  expect([before, after].map((all) => all.some(({ isLazy }) => isLazy))).toEqual([false, true])
  expect(after.filter(({ bytes }, index) => !bytes.equals(before[index].bytes))).toEqual([])
})
