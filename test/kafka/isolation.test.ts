import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'

/** A host program that uses kafkajs itself. It prints what changed as it imported Faultline, and as it subscribed. */
const HOST = `
import { createRequire } from 'node:module'
import { createServer } from 'node:net'
import { once } from 'node:events'
const require = createRequire(process.cwd() + '/')
const { CompressionCodecs, CompressionTypes } = require('kafkajs')
const DECODER = 'kafkajs/src/protocol/recordBatch/v0/decoder'
const ofKafkajs = {
  CompressionCodecs,
  encoder: require('kafkajs/src/protocol/encoder').prototype,
  queue: require('kafkajs/src/network/requestQueue').prototype,
  decoder: require.cache[(require(DECODER), require.resolve(DECODER))],
}
function watch(objects) {
  const read = () => new Map(Object.entries(objects).flatMap(([name, object]) =>
    Reflect.ownKeys(object).map((key) => {
      const { value, get } = Object.getOwnPropertyDescriptor(object, key)
      return [name + '.' + String(key), value ?? get]
    })))
  const before = read()
  return () => [...read()].filter(([key, value]) => !Object.is(before.get(key), value)).map(([key]) => key)
}
const [kafkajsChanges, globalChanges] = [watch(ofKafkajs), watch({ globalThis, Buffer, buffer: Buffer.prototype })]
const { subscribe } = await import('faultline')
const onImport = globalChanges()

const broker = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1')
await once(broker, 'listening')
const kafka = { brokers: ['127.0.0.1:' + broker.address().port] }
const failure = await subscribe({ kafka, group: 'g', onDiagnosis() {} }).catch((error) => error.message)
broker.close()
const gzip = await CompressionCodecs[CompressionTypes.GZIP]().compress({ buffer: Buffer.from('text') })
console.log(JSON.stringify({ onImport, inKafkajs: kafkajsChanges(), failure, gzipBytes: gzip.length }))
`

test("importing the package changes no global, and subscribing leaves the host's kafkajs as it was", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', HOST])
  expect(JSON.parse(stdout)).toEqual({
    onImport: [],
    inKafkajs: [],
    failure: expect.stringContaining('cannot connect'),
    gzipBytes: 24,
  })
})
