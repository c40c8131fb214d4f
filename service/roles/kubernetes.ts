import { setTimeout as sleep } from 'node:timers/promises'
import { changeRecord } from '../../analysis/kubernetes/changes.js'
import { KubernetesApi } from '../../connectors/kubernetes/api.js'
import { ClusterWatch, EDITED_KINDS } from '../../connectors/kubernetes/watch.js'
import { messageOf } from '../../schemas/errors.js'
import type { EventRecord } from '../../schemas/telemetry.js'
import { clusterMarker } from '../../streams/cluster/marker.js'
import { updateMessages } from '../../streams/cluster/updates.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import { isNeededBy, sentinelPartitions } from '../../streams/pipeline/sentinel-shares.js'
import type { RoleContext } from './context.js'

const MAX_TICK_MS = 10_000
/** Everything is sent again this often, so that the store can forget what came before. */
const RESEND_MS = 6 * 3_600_000

/** Watches the cluster, and sends what changes to Kafka at least twice in each window. */
export async function kubernetesRole({ lifetime, pipeline, kafka, store, log, readiness }: RoleContext): Promise<void> {
  const { config, windowMs } = pipeline
  const { environment } = config.kubernetes
  const api = await KubernetesApi.open(config.kubernetes)
  const previous = (await Promise.all(EDITED_KINDS.map((kind) => store.cluster.find(environment, { kind })))).flat()
  const watch = new ClusterWatch(api, { config, previous, warn: (fields, message) => log.warn(fields, message) })
  const sender = await otlpSender(kafka, pipeline)
  const onOversized = (bytes: number): void =>
    log.warn({ bytes }, 'an object of the cluster is too large for Kafka, and was left out')
  let fromMs = 0
  let atMs = 0
  let unsent: EventRecord[] = []

  async function tick(): Promise<void> {
    atMs = Math.max(Date.now(), atMs + 1)
    if (atMs - fromMs > RESEND_MS) fromMs = atMs
    const { changed, deleted, listed, changes, total } = watch.take(fromMs === atMs)
    unsent.push(...changes.map((change) => changeRecord(change, environment)))
    try {
      const update = { environment, atMs, changed, deleted, sync: { fromMs, listed } }
      const partitions = await sentinelPartitions(pipeline, kafka)
      for (const to of partitions.filter(({ partition }) => isNeededBy(environment, partition, partitions.length)))
        for (const message of updateMessages(update, to, onOversized)) await kafka.write([message])
      await sender.send([...unsent, clusterMarker(environment, atMs, total)])
      unsent = []
      if (fromMs === atMs) log.info({ server: api.server, objects: total }, 'watching the cluster')
    } catch (error) {
      fromMs = 0
      log.warn({ reason: messageOf(error) }, "cannot send the cluster's changes; all of it will be sent again")
    }
  }

  async function keepSending(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (watch.isCurrent) await tick()
      await sleep(atMs ? Math.min(MAX_TICK_MS, windowMs / 2) : 200, undefined, { signal }).catch(() => {})
    }
  }

  const done = Promise.all([watch.run(lifetime.ending), keepSending(lifetime.ending)])
  lifetime.defer(async () => void (await done))
  lifetime.dependOn(done)
  readiness.set('kubernetes', () => watch.isCurrent)
}
