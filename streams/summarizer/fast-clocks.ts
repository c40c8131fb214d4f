import { LINK_HORIZON_MS } from './summarizer.js'

/** How many of the latest spans decide whether most are on time. */
const REMEMBERED_SPANS = 1000
const ON_TIME_MS = 5000

/**
 * Notices spans from a clock that is ahead by too little for the router to set them aside, but by too much for them to
 * meet the rest of their traces. If most are so, it is Faultline's own clock that is behind, and the traces are whole.
 */
export class FastClocks {
  /** The spans that were on time, less those that were not. */
  private balance = 0

  /** Takes how far each span is dated after its arrival. */
  isAhead(aheadMs: number): boolean {
    const isOnTime = aheadMs <= ON_TIME_MS
    this.balance = Math.max(-REMEMBERED_SPANS, Math.min(REMEMBERED_SPANS, this.balance + (isOnTime ? 1 : -1)))
    return aheadMs > LINK_HORIZON_MS && this.balance > 0
  }
}
