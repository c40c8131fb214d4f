import { entry } from '../../analysis/collections.js'
import { compareText, mapTables, mergeRows } from '../../analysis/summaries/merge.js'
import type { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { DEFAULT_ENVIRONMENT, type TelemetryRecord } from '../../schemas/telemetry.js'
import type { SpanTable } from '../spans/span-table.js'
import { withinLimit } from './row-limit.js'
import { WindowRecords } from './window-records.js'

/** A span meets the parent, children and log lines that ended up to this long before its window began. */
const LINK_HORIZON_MS = 30_000

export interface SummarizerOptions {
  windowMs: number
  limits: Config['limits']
}

/** Folds records into one summary for each environment and window of event time. */
export class Summarizer {
  /** By start, then by environment. */
  private readonly windows = new Map<number, Map<string, WindowRecords>>()
  private readonly lateRecords = new Map<string, number>()
  private pendingRecords = 0
  private lastUsed: { startMs: number; environment: string; window: WindowRecords } | undefined

  constructor(
    private readonly options: SummarizerOptions,
    private closedMs = Number.NEGATIVE_INFINITY,
  ) {}

  get closedThroughMs(): number {
    return this.closedMs
  }

  /** Records older than this can no longer change any summary. */
  get retainedFromMs(): number {
    return this.closedMs - LINK_HORIZON_MS
  }

  /** With `recovering`, the record is being read again after a restart, so it is not late however old it is. */
  add(record: TelemetryRecord, { recovering = false } = {}): void {
    this.admit(record.timeUs / 1000, record.resource.environment, recovering)?.add(record)
  }

  addRow(spans: SpanTable, row: number, recovering: boolean): void {
    this.admit(spans.endUs(row) / 1000, spans.site(row).resource.environment, recovering)?.spans.copy(spans, row)
  }

  /** Closes the windows that end at or before the watermark, and gives their summaries, oldest first. */
  closeThrough(watermarkMs: number): WindowSummary[] {
    const throughMs = this.startOf(watermarkMs)
    if (throughMs <= this.closedMs) return []
    const due = [...this.windows.keys()].filter((startMs) => startMs >= this.closedMs && startMs < throughMs)
    const summaries = due
      .sort((a, b) => a - b)
      .flatMap((startMs) => this.summarize(startMs, startMs + this.options.windowMs))
    for (const summary of summaries) {
      summary.lateRecords = this.lateRecords.get(summary.environment) ?? 0
      this.lateRecords.delete(summary.environment)
    }
    this.closedMs = throughMs
    for (const [startMs, environments] of this.windows) {
      if (startMs < throughMs) for (const window of environments.values()) window.keepOnlyTraced()
      if (startMs + this.options.windowMs > this.retainedFromMs) continue
      for (const window of environments.values()) this.pendingRecords -= window.size
      this.windows.delete(startMs)
    }
    return summaries
  }

  /** The open window that holds `toMs`, as if it ended there. No later record may have been added. */
  preview(toMs: number): WindowSummary[] {
    const startMs = this.startOf(toMs)
    return startMs >= this.closedMs && toMs > startMs ? this.summarize(startMs, toMs) : []
  }

  /** Counts a record, and gives the window that is to hold it, if any is. */
  private admit(timeMs: number, environment: string, recovering: boolean): WindowRecords | undefined {
    if (timeMs < this.closedMs && !recovering) {
      this.lateRecords.set(environment, (this.lateRecords.get(environment) ?? 0) + 1)
    }
    if (timeMs < this.retainedFromMs) return undefined
    const window = this.windowAt(this.startOf(timeMs), environment)
    if (this.pendingRecords >= this.options.limits.pendingRecords) {
      window.dropped++
      return undefined
    }
    this.pendingRecords++
    window.size++
    return window
  }

  private windowAt(startMs: number, environment: string): WindowRecords {
    const { lastUsed } = this
    if (lastUsed?.startMs === startMs && lastUsed.environment === environment) return lastUsed.window
    const environments = entry(this.windows, startMs, () => new Map<string, WindowRecords>())
    const window = entry(environments, environment, () => new WindowRecords())
    this.lastUsed = { startMs, environment, window }
    return window
  }

  private startOf(timeMs: number): number {
    return Math.floor(timeMs / this.options.windowMs) * this.options.windowMs
  }

  private summarize(startMs: number, endMs: number): WindowSummary[] {
    const { windowMs, limits } = this.options
    const linkFromMs = startMs - LINK_HORIZON_MS
    const bounds = { linkFromUs: linkFromMs * 1000, fromUs: startMs * 1000, untilUs: endMs * 1000 }
    const environments = [...(this.windows.get(startMs) ?? [])].sort(([a], [b]) => compareText(a, b))
    return environments.map(([environment, window]) => {
      // A trace may pass through services that state their environment and others that do not.
      const isRelated = (other: string): boolean =>
        other === environment || [other, environment].includes(DEFAULT_ENVIRONMENT)
      const related: WindowRecords[] = []
      for (let earlierMs = this.startOf(linkFromMs); earlierMs <= startMs; earlierMs += windowMs) {
        for (const [other, records] of this.windows.get(earlierMs) ?? [])
          if (records !== window && isRelated(other)) related.push(records)
      }
      const rows = window.rows(environment, related, bounds)
      let droppedRecords = window.dropped
      const kept = mapTables((table) => {
        const merged = mergeRows(table, rows[table])
        droppedRecords += Math.max(0, merged.length - limits.rowsPerWindow)
        return withinLimit(merged, limits.rowsPerWindow)
      })
      return { environment, startMs, endMs, lateRecords: 0, droppedRecords, lateSenders: [], ...kept }
    })
  }
}
