import kafkajs, { type Admin, type Producer } from 'kafkajs'
import { compressSync, uncompressSync } from 'snappy'
import type { Bench } from './program.js'

export const SNAPPY = kafkajs.CompressionTypes.Snappy
kafkajs.CompressionCodecs[SNAPPY] = () => ({
  compress: ({ buffer }: { buffer: Buffer }) => compressSync(buffer),
  decompress: (bytes: Buffer) => uncompressSync(bytes),
})

export interface Rig extends Bench {
  broker: string
  kafka: kafkajs.Kafka
  admin: Admin
  producer: Producer
}

export async function connect(bench: Bench, broker: string): Promise<Rig> {
  const kafka = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING })
  const admin = kafka.admin()
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
  for (const client of [admin, producer]) {
    await client.connect()
    bench.lifetime.defer(() => client.disconnect())
  }
  return { ...bench, broker, kafka, admin, producer }
}
