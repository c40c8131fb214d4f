// The members of a group tell each other their window lengths, since summaries of different lengths cannot be merged.
import type { PartitionAssigner } from 'kafkajs'
import { z } from 'zod'
import { InputError } from '../../schemas/errors.js'
import { kafkajs } from './kafkajs.js'

const MemberWindow = z.object({ windowMs: z.int(), startedAtMs: z.int() })
export type MemberWindow = z.infer<typeof MemberWindow>

export class WindowMismatch extends InputError {}

const { MemberMetadata } = kafkajs.AssignerProtocol

/** kafkajs's own assigner, with the window in the member's metadata. Members that state none can still join. */
export function assignerStating(window: MemberWindow): PartitionAssigner {
  return (options) => {
    const assigner = kafkajs.PartitionAssigners.roundRobin(options)
    const { name, version } = assigner
    const userData = Buffer.from(JSON.stringify(window))
    return {
      ...assigner,
      protocol: ({ topics }) => ({ name, metadata: MemberMetadata.encode({ version, topics, userData }) }),
    }
  }
}

function windowOf(metadata: Buffer): MemberWindow[] {
  try {
    return [MemberWindow.parse(JSON.parse(String(MemberMetadata.decode(metadata)?.userData)))]
  } catch {
    return []
  }
}

/** Throws if the member that started first has another window. */
export function checkWindow(own: MemberWindow, group: string, members: Buffer[]): void {
  const [first = own] = members
    .flatMap(windowOf)
    .sort((a, b) => a.startedAtMs - b.startedAtMs || a.windowMs - b.windowMs)
  if (first.windowMs === own.windowMs) return
  throw new WindowMismatch(
    `this process has a window of ${own.windowMs / 1000}s, but ${group} is running with ${first.windowMs / 1000}s. ` +
      'Give every process the same window; to change it, stop them all first',
  )
}
