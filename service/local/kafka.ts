import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { runProgram } from '../../io/install.js'
import { installKafka, JVM_HEAP, JVM_TUNING } from './kafka-install.js'
import { freePort, LOOPBACK, type LocalService, startService } from './service.js'

/** Java reads a properties file as Latin-1, with backslash escapes. */
const escaped = (value: string): string =>
  value.replace(/[^ -[\]-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)

function properties(address: string, controller: string, segmentsDir: string): string {
  return `process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://${address},CONTROLLER://${controller}
advertised.listeners=PLAINTEXT://${address}
controller.listener.names=CONTROLLER
controller.quorum.voters=1@${controller}
log.dirs=${escaped(segmentsDir)}
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=500
log.cleaner.dedupe.buffer.size=8388608
log.segment.bytes=134217728
log.segment.delete.delay.ms=1000
log.roll.hours=6
num.network.threads=2
num.io.threads=2
background.threads=2
`
}

export interface BrokerOptions {
  /** Unset: any free one. */
  port?: number
  /** Lines that add to the broker's settings, or replace them. */
  moreProperties?(address: string, controller: string): string
}

/** Starts one KRaft node on loopback. Started again on the same folder, it has the same topics and offsets. */
export async function startLocalKafka(
  dataDir: string,
  { port, moreProperties }: BrokerOptions = {},
): Promise<LocalService> {
  const { storage, server } = await installKafka()
  const settingsPath = join(dataDir, 'server.properties')
  const segmentsDir = join(dataDir, 'segments')
  await mkdir(dataDir, { recursive: true })
  return startService('Kafka', join(dataDir, 'server.log'), async () => {
    const address = `${LOOPBACK}:${port ?? (await freePort())}`
    const controller = `${LOOPBACK}:${await freePort()}`
    await writeFile(
      settingsPath,
      properties(address, controller, segmentsDir) + (moreProperties?.(address, controller) ?? ''),
    )
    if (!existsSync(join(segmentsDir, 'meta.properties'))) {
      const clusterId = randomBytes(16).toString('base64url')
      await runProgram([...storage, 'format', `--cluster-id=${clusterId}`, '--config', settingsPath])
    }
    return {
      address,
      command: [...server, settingsPath],
      env: { KAFKA_HEAP_OPTS: JVM_HEAP.join(' '), KAFKA_JVM_PERFORMANCE_OPTS: JVM_TUNING.join(' '), LOG_DIR: dataDir },
      isReady: (log) => log.includes('Kafka Server started'),
    }
  })
}
