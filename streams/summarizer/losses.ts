import { entry } from '../../analysis/collections.js'
import { keyOf } from '../../analysis/summaries/merge.js'
import type { LateSender } from '../../schemas/summary.js'

/** Further senders are counted together, under no name. */
const MAX_SENDERS = 500

/** Counts the records that were left out, by sender and reason. */
export class Losses {
  private readonly bySender = new Map<string, LateSender>()

  get senders(): LateSender[] {
    return [...this.bySender.values()].map((sender) => ({ ...sender }))
  }

  add(
    sender: Pick<LateSender, 'service' | 'namespace'>,
    reason: LateSender['reason'],
    records = 1,
    offsetMs = 0,
  ): void {
    const hasRoom =
      this.bySender.size < MAX_SENDERS || this.bySender.has(keyOf(sender.service, sender.namespace, reason))
    const { service, namespace } = hasRoom ? sender : { service: '', namespace: '' }
    const lost = entry(this.bySender, keyOf(service, namespace, reason), () => ({
      service,
      namespace,
      records: 0,
      reason,
      offsetMs: 0,
    }))
    lost.records += records
    lost.offsetMs = Math.max(lost.offsetMs, Math.round(offsetMs))
  }
}
