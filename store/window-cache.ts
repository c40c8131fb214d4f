import type { WindowSummary } from '../schemas/summary.js'

/** A row takes about 500 bytes. */
const CAPACITY_ROWS = 100_000

/**
 * The most recently used windows, by the digest of their bytes, so an entry can never be stale. Handing out the same
 * objects again also lets the analysis reuse what it has worked out about each.
 */
export class WindowCache {
  private readonly entries = new Map<string, { summary: WindowSummary; rows: number }>()
  private heldRows = 0

  constructor(private readonly capacityRows = CAPACITY_ROWS) {}

  get(digest: string): WindowSummary | undefined {
    const entry = this.entries.get(digest)
    if (!entry) return undefined
    this.entries.delete(digest)
    this.entries.set(digest, entry)
    return entry.summary
  }

  add(digest: string, summary: WindowSummary, rows: number): void {
    if (rows > this.capacityRows || this.get(digest)) return
    this.entries.set(digest, { summary, rows })
    this.heldRows += rows
    for (const [oldest, entry] of this.entries) {
      if (this.heldRows <= this.capacityRows) break
      this.entries.delete(oldest)
      this.heldRows -= entry.rows
    }
  }
}
