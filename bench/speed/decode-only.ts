// The least that a Node.js consumer does: kafkajs, and a full decode by protobufjs.
import kafkajs from 'kafkajs'
import type { OtlpSignal } from '../../streams/ingest/otlp/items.js'
import './kafka.js'
import { decodeFully } from './otlp-proto.js'

const [broker = '', topic = '', groupId = '', signal, expected] = process.argv.slice(2)
const consumer = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING }).consumer({ groupId })
await consumer.subscribe({ topic, fromBeginning: true })
let records = 0
await consumer.run({
  async eachBatch({ batch }) {
    for (const { value } of batch.messages) if (value) records += decodeFully(signal as OtlpSignal, value)
    if (records === Number(expected)) console.log('decoded')
  },
})
