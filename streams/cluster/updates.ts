import { CLUSTER_UPDATE_FORMAT, ClusterUpdate } from '../../schemas/cluster-state.js'
import { messageOf } from '../../schemas/errors.js'
import { FORMAT_HEADER } from '../../schemas/topics.js'
import { deadLetterTo, MAX_MESSAGE_BYTES } from '../pipeline/messages.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import type { Assignment, Incoming, Log, Outgoing, Stage, TopicPartition } from '../pipeline/stage.js'

// A cluster's updates travel on the summaries topic. Their order among its windows is then the same at every reading.

const MAX_DELETIONS = 1000
/** The rest of a message is for the deletions and the list of kinds. */
const OBJECT_BYTES = MAX_MESSAGE_BYTES / 2

/** An update whose objects are JSON already. */
type SpeltUpdate = Omit<ClusterUpdate, 'changed'> & { changed: string[] }

/** Cuts an update into messages that Kafka takes. Only the last says that it is complete. */
export function* updateMessages(
  { changed, deleted, sync, ...header }: SpeltUpdate,
  to: TopicPartition,
  onOversized: (bytes: number) => void,
): Generator<Outgoing> {
  const message = (objects: string[], rest: Pick<ClusterUpdate, 'deleted' | 'sync'>): Outgoing => {
    const json = `{"changed":[${objects.join(',')}],${JSON.stringify({ ...header, ...rest }).slice(1)}`
    return { ...to, value: Buffer.from(json), headers: { [FORMAT_HEADER]: CLUSTER_UPDATE_FORMAT } }
  }
  let objects: string[] = []
  let bytes = 0
  for (const object of changed) {
    const size = Buffer.byteLength(object)
    if (size > OBJECT_BYTES) {
      onOversized(size)
      continue
    }
    if (bytes + size > OBJECT_BYTES) {
      yield message(objects, { deleted: [] })
      objects = []
      bytes = 0
    }
    objects.push(object)
    bytes += size
  }
  const rest = [...deleted]
  while (rest.length > MAX_DELETIONS) yield message([], { deleted: rest.splice(0, MAX_DELETIONS) })
  yield message(objects, { deleted: rest, sync })
}

/** Takes the cluster's updates out of the sentinel's input, each at its place among the other messages. */
export function withClusterUpdates(
  stage: Stage,
  onUpdate: (update: ClusterUpdate) => Promise<void>,
  { pipeline, assignment, log }: { pipeline: Pipeline; assignment: Pick<Assignment, 'write' | 'heartbeat'>; log: Log },
): Stage {
  const deadLetter = deadLetterTo(pipeline.topics.deadLetters, log)
  async function read(message: Incoming): Promise<void> {
    let update: ClusterUpdate
    try {
      update = ClusterUpdate.parse(JSON.parse(message.value.toString()))
    } catch (error) {
      return assignment.write([deadLetter(message, `it is not a valid ${CLUSTER_UPDATE_FORMAT}: ${messageOf(error)}`)])
    }
    await onUpdate(update)
    await assignment.heartbeat()
  }
  return {
    ...stage,
    async onBatch(batch) {
      let others: Incoming[] = []
      for (const message of batch.messages) {
        if (message.headers[FORMAT_HEADER] !== CLUSTER_UPDATE_FORMAT) others.push(message)
        else {
          if (others.length) await stage.onBatch({ ...batch, messages: others })
          others = []
          await read(message)
        }
      }
      await stage.onBatch({ ...batch, messages: others })
    },
  }
}
