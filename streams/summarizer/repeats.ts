import type { SourcePosition } from '../../schemas/topics.js'
import { partitionName } from '../pipeline/stage.js'

const AFTER_EVERY_PART = Number.MAX_SAFE_INTEGER

/** A router that restarts writes again all that it had not committed, in the same order. This tells those apart. */
export class Repeats {
  private readonly furthest = new Map<string, SourcePosition & { part: number }>()

  isNewPart(source: SourcePosition, part: number): boolean {
    return this.advance(source, part) > 0
  }

  /** An idle source sends mark after mark from one offset, so only a mark from further back is a repeat. */
  isNewMark(source: SourcePosition): boolean {
    return this.advance(source, AFTER_EVERY_PART) >= 0
  }

  private advance(source: SourcePosition, part: number): number {
    const seen = this.furthest.get(partitionName(source))
    const order = seen ? source.epochMs - seen.epochMs || source.offset - seen.offset || part - seen.part : 1
    if (order > 0) this.furthest.set(partitionName(source), { ...source, part })
    return order
  }
}
