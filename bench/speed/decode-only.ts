// The least that a Node.js consumer does: kafkajs, and a full decode by protobufjs.
import kafkajs from 'kafkajs'
import { decodeFully } from './trace-proto.js'

const [broker = '', topic = '', groupId = '', expected] = process.argv.slice(2)
const consumer = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING }).consumer({ groupId })
await consumer.subscribe({ topic, fromBeginning: true })
let spans = 0
await consumer.run({
  async eachBatch({ batch }) {
    for (const { value } of batch.messages) if (value) spans += decodeFully(value)
    if (spans === Number(expected)) console.log('decoded')
  },
})
