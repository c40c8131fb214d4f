import type { WindowSummary } from '../schemas/summary.js'

/** Counted as Avro; decoded windows take several times as much. */
const CAPACITY_BYTES = 24 * 2 ** 20

/**
 * The most recently used windows, by the digest of their bytes, so an entry can never be stale. Handing out the same
 * objects again also lets the analysis reuse what it has worked out about each.
 */
export class WindowCache {
  private readonly entries = new Map<string, { summary: WindowSummary; sizeBytes: number }>()
  private heldBytes = 0

  constructor(private readonly capacityBytes = CAPACITY_BYTES) {}

  get(digest: string): WindowSummary | undefined {
    const entry = this.entries.get(digest)
    if (!entry) return undefined
    this.entries.delete(digest)
    this.entries.set(digest, entry)
    return entry.summary
  }

  add(digest: string, summary: WindowSummary, sizeBytes: number): void {
    if (this.get(digest)) return
    this.entries.set(digest, { summary, sizeBytes })
    this.heldBytes += sizeBytes
    for (const [oldest, entry] of this.entries) {
      if (this.heldBytes <= this.capacityBytes) break
      this.entries.delete(oldest)
      this.heldBytes -= entry.sizeBytes
    }
  }
}
