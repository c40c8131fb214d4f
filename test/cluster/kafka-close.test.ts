import { randomUUID } from 'node:crypto'
import net from 'node:net'
import { expect, it, onTestFinished, vi } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import { KafkaConnection } from '../../streams/kafka/connection.js'
import { pipelineNames } from '../../streams/pipeline/pipeline.js'
import { describeWithCluster, kafkaAddress } from './services.js'

describeWithCluster('a Kafka connection that has been closed', () => {
  it('leaves no socket to keep the process alive, whatever was under way', async () => {
    const connect = vi.spyOn(net, 'connect')
    onTestFinished(() => connect.mockRestore())
    const config = Config.parse({ kafka: { prefix: `test-${randomUUID()}` } })
    const { topics, groups } = pipelineNames(config.kafka)
    const kafka = await KafkaConnection.open({ ...config.kafka, brokers: [kafkaAddress] })
    await kafka.ensureTopics([{ topic: topics.records, partitions: 3 }])

    const underWay = Promise.allSettled([kafka.positions(groups.summarizer, topics.records)])
    await kafka.close()
    await underWay
    await expect(kafka.topics()).rejects.toThrow(/cannot list topics: .*the connection has been closed/)
    expect(new Set(connect.mock.results.map(({ value }) => value.destroyed))).toEqual(new Set([true]))
  })
})
