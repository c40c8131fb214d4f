import { entry } from '../../analysis/collections.js'
import { compareText, keyOf, mergeSummaries } from '../../analysis/summaries/merge.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { PartialSummary, SummaryProgress } from '../../schemas/topics.js'

interface PendingWindow {
  environment: string
  endMs: number
  firstOffset: number
  /** By partition, then by part. */
  shares: Map<number, WindowSummary[]>
}

/** Holds the partitions' shares of each window until every partition has passed it. */
export class WindowMerger {
  private readonly pending = new Map<string, PendingWindow>()
  private readonly progress = new Map<number, { closedThroughMs: number; offset: number }>()

  constructor(
    private readonly partitions: number,
    public closedThroughMs: number,
  ) {}

  /** The first offset that a restart must read again; Infinity for none. */
  get neededOffset(): number {
    let offset = Math.min(...[...this.progress.values()].map((progress) => progress.offset))
    for (const window of this.pending.values()) offset = Math.min(offset, window.firstOffset)
    return offset
  }

  addPartial({ partition, part, parts, summary }: PartialSummary, offset: number): void {
    const { environment, startMs, endMs } = summary
    // Progress vouches that the first copy was whole, and the window may be merged before a second one is.
    if (endMs <= Math.max(this.closedThroughMs, this.passedBy(partition))) return
    const create = (): PendingWindow => ({ environment, endMs, firstOffset: offset, shares: new Map() })
    const { shares } = entry(this.pending, keyOf(environment, startMs, endMs), create)
    const share = entry(shares, partition, (): WindowSummary[] => [])
    share[part] = summary
    share.splice(parts)
  }

  /** Returns the windows that this completes, oldest first. */
  addProgress({ partition, closedThroughMs }: SummaryProgress, offset: number): WindowSummary[] {
    if (closedThroughMs >= this.passedBy(partition)) this.progress.set(partition, { closedThroughMs, offset })
    const passedMs = Math.min(...Array.from({ length: this.partitions }, (_, each) => this.passedBy(each)))
    if (passedMs <= this.closedThroughMs) return []
    this.closedThroughMs = passedMs
    const due = [...this.pending].filter(([, window]) => window.endMs <= passedMs)
    for (const [key] of due) this.pending.delete(key)
    return due
      .map(([, window]) => window)
      .sort((a, b) => a.endMs - b.endMs || compareText(a.environment, b.environment))
      .map((window) => mergeSummaries([...window.shares.values()].flat()))
  }

  private passedBy(partition: number): number {
    return this.progress.get(partition)?.closedThroughMs ?? 0
  }
}
