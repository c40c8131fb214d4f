// Small corrections to kafkajs 2.2.4. batches.ts and lazy-encoder.ts hold the larger ones.
import { setTimeout as sleep } from 'node:timers/promises'
import { crc32c } from '@node-rs/crc32'
import { kafkajsModule } from './kafkajs.js'

interface RequestQueue {
  pending: unknown[]
  scheduleCheckPendingRequests(this: RequestQueue): void
}

interface Metadata {
  topicMetadata: { topicErrorCode: number }[]
}

const UNKNOWN_TOPIC = 3
const OUT_OF_RANGE_PAUSE_MS = 200

// It re-arms a timer every millisecond for each connection, even with no request waiting. That costs 5% of a core, and
// prints a warning on Node 24. A request that has to wait arms the timer itself.
const queue = kafkajsModule<{ prototype: RequestQueue }>('network/requestQueue').exports.prototype
const schedule = queue.scheduleCheckPendingRequests
queue.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) schedule.call(this)
}

// It asks for the metadata of every topic that it has ever used, so one deleted topic would fail the calls for all.
const metadata = kafkajsModule<{ parse(data: Metadata): unknown }>('protocol/requests/metadata/v0/response').exports
const { parse } = metadata
metadata.parse = (data) =>
  parse({ ...data, topicMetadata: data.topicMetadata.filter(({ topicErrorCode }) => topicErrorCode !== UNKNOWN_TOPIC) })

// When an offset is out of range it silently commits another, which erases the checkpoint. Membership handles this case.
kafkajsModule<{ prototype: { setDefaultOffset(): Promise<void> } }>(
  'consumer/offsetManager',
).exports.prototype.setDefaultOffset = () => sleep(OUT_OF_RANGE_PAUSE_MS)

// Its own checksum goes a byte at a time. It loads this module at its first write.
kafkajsModule<typeof crc32c>('protocol/recordBatch/crc32C').exports = crc32c
