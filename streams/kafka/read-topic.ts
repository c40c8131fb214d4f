import type { Incoming } from '../pipeline/stage.js'
import type { KafkaConnection } from './connection.js'
import { readRange } from './read-range.js'

/** All that a small topic holds now. */
export async function readTopic(kafka: KafkaConnection, topic: string, group: string): Promise<Incoming[]> {
  const messages: Incoming[] = []
  await readRange({ kafka, group, topics: [topic], fromMs: 0, onMessage: (message) => messages.push(message) > 0 })
  return messages
}
