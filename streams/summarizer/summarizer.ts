import { entry } from '../../analysis/collections.js'
import { compareText, keyOf, lossesOf, mapTables, mergeLateSenders, mergeRows } from '../../analysis/summaries/merge.js'
import type { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { DEFAULT_ENVIRONMENT, type Resource, type TelemetryRecord } from '../../schemas/telemetry.js'
import { ROW_BYTES, type SpanTable } from '../spans/span-table.js'
import { type Account, FairShares } from './fair-shares.js'
import { Losses } from './losses.js'
import { rowsOverLimit } from './row-limit.js'
import { WindowRecords } from './window-records.js'

/** A span meets the parent, children and log lines that ended up to this long before its window began. */
export const LINK_HORIZON_MS = 30_000
const DEFAULT_PENDING_BYTES = 128 * 2 ** 20
const WINDOW_BYTES = 4000
const HOLDING_BYTES = 300
const MAX_ENVIRONMENTS_WITH_LOSSES = 1000

type Signal = TelemetryRecord['signal']

export interface SummarizerOptions {
  windowMs: number
  limits: Config['limits']
}

/** What one resource holds of one signal in one window. */
interface Holding {
  window: WindowRecords
  account: Account
  bytes: number
}

interface OpenWindow {
  records: WindowRecords
  holdings: Record<Signal, Map<Resource, Holding>>
  dropped: Losses
}

/** Folds records into one summary for each environment and window of event time. */
export class Summarizer {
  /** The event time that punctual senders have reached, from which the lateness of others is measured. */
  clockMs = 0
  /** By start, then by environment. */
  private readonly windows = new Map<number, Map<string, OpenWindow>>()
  /** Of records that have no open window, by environment, until its next summary. */
  private readonly losses = new Map<string, Losses>()
  private readonly shares: FairShares
  /** What a record counts for at least, so that one limit stands for both records and bytes. */
  private readonly leastBytes: number
  private lastUsed: { startMs: number; environment: string; window: OpenWindow } | undefined

  constructor(
    private readonly options: SummarizerOptions,
    private closedMs = Number.NEGATIVE_INFINITY,
  ) {
    const { pendingRecords, pendingBytes = Math.max(DEFAULT_PENDING_BYTES, pendingRecords * ROW_BYTES) } =
      options.limits
    this.leastBytes = Math.floor(pendingBytes / pendingRecords)
    this.shares = new FairShares(this.leastBytes * pendingRecords || pendingBytes)
  }

  get closedThroughMs(): number {
    return this.closedMs
  }

  /** Records older than this can no longer change any summary. */
  get retainedFromMs(): number {
    return this.closedMs - LINK_HORIZON_MS
  }

  /** With `recovering`, the record is being read again after a restart, so it is not late however old it is. */
  add(record: TelemetryRecord, { recovering = false } = {}): void {
    const holding = this.admit(record.timeUs / 1000, record.resource, record.signal, recovering)
    if (holding) this.charge(holding, holding.window.add(record))
  }

  addRow(spans: SpanTable, row: number, recovering: boolean): void {
    const { linked = false } = spans.site(row)
    const holding = this.admit(spans.endUs(row) / 1000, spans.resource(row), 'span', recovering || linked)
    if (holding) this.charge(holding, holding.window.addRow(spans, row))
  }

  /** Counts records that were dated in the future. */
  addFuture(resource: Resource, records: number, offsetMs: number): void {
    this.lossesIn(resource.environment).add(resource, 'future', records, offsetMs)
  }

  /** Closes the windows that end at or before the watermark, and gives their summaries, oldest first. */
  closeThrough(watermarkMs: number): WindowSummary[] {
    const { windowMs } = this.options
    const throughMs = this.startOf(watermarkMs)
    if (throughMs <= this.closedMs) return []
    const due = [...this.windows.keys()]
      .filter((startMs) => startMs >= this.closedMs && startMs < throughMs)
      .sort((a, b) => a - b)
    // An environment whose records were all left out still gets a window, which says so.
    const firstMs = due[0] ?? this.closedMs
    if (firstMs > 0 && this.losses.size > 0) {
      for (const environment of this.losses.keys()) this.windowAt(firstMs, environment)
      due[0] = firstMs
    }
    const summaries = due.flatMap((startMs) => this.summarize(startMs, startMs + windowMs, startMs === firstMs))
    if (due.length > 0) this.losses.clear()
    this.closedMs = throughMs
    for (const [startMs, environments] of this.windows) {
      if (startMs >= throughMs) continue
      const isNeeded = startMs + windowMs > this.retainedFromMs
      for (const window of environments.values()) this.release(window, isNeeded)
      if (!isNeeded) this.windows.delete(startMs)
    }
    this.shares.forgetEmpty()
    return summaries
  }

  /** The open window that holds `toMs`, as if it ended there. No later record may have been added. */
  preview(toMs: number): WindowSummary[] {
    const startMs = this.startOf(toMs)
    return startMs >= this.closedMs && toMs > startMs ? this.summarize(startMs, toMs, false) : []
  }

  /** Gives where a record is to be held, or counts it as left out. */
  private admit(timeMs: number, resource: Resource, signal: Signal, mayBeOld: boolean): Holding | undefined {
    const { environment } = resource
    if (timeMs < this.closedMs) {
      if (!mayBeOld) this.lossesIn(environment).add(resource, 'late', 1, Math.max(this.clockMs, this.closedMs) - timeMs)
      if (timeMs < this.retainedFromMs || (signal !== 'span' && signal !== 'log')) return undefined
    }
    if (this.shares.isFull) return void this.lossesIn(environment).add(resource, 'dropped')
    const window = this.windowAt(this.startOf(timeMs), environment)
    const holding = window.holdings[signal].get(resource)
    const account =
      holding?.account ??
      this.shares.accountOf(environment, signal, keyOf(resource.service || resource.node, resource.namespace))
    if (!this.shares.admits(account)) return void window.dropped.add(resource, 'dropped')
    return holding ?? this.hold(window, account, resource, signal)
  }

  private hold(window: OpenWindow, account: Account, resource: Resource, signal: Signal): Holding {
    const holding = { window: window.records, account, bytes: 0 }
    const isFirst = window.holdings[signal].set(resource, holding).size === 1
    // So that a flood of pods or environments is bounded too, and the account is kept for as long as the holding.
    this.charge(holding, HOLDING_BYTES + (isFirst ? WINDOW_BYTES : 0), 0)
    return holding
  }

  private charge(holding: Holding, bytes: number, leastBytes = this.leastBytes): void {
    const amount = bytes > 0 ? Math.max(bytes, leastBytes) : 0
    holding.bytes += amount
    this.shares.charge(holding.account, amount)
  }

  /** Of a window that has closed, only the spans and lines can still matter. */
  private release({ records, holdings }: OpenWindow, keepTraced: boolean): void {
    records.keepOnlyTraced()
    for (const [signal, own] of Object.entries(holdings)) {
      if (keepTraced && (signal === 'span' || signal === 'log')) continue
      for (const { account, bytes } of own.values()) this.shares.charge(account, -bytes)
      own.clear()
    }
  }

  private lossesIn(environment: string): Losses {
    const hasRoom = this.losses.size < MAX_ENVIRONMENTS_WITH_LOSSES || this.losses.has(environment)
    return entry(this.losses, hasRoom ? environment : DEFAULT_ENVIRONMENT, () => new Losses())
  }

  private windowAt(startMs: number, environment: string): OpenWindow {
    const { lastUsed } = this
    if (lastUsed?.startMs === startMs && lastUsed.environment === environment) return lastUsed.window
    const environments = entry(this.windows, startMs, () => new Map<string, OpenWindow>())
    const window = entry(environments, environment, () => ({
      records: new WindowRecords(),
      holdings: { span: new Map(), log: new Map(), metric: new Map(), event: new Map(), dependency: new Map() },
      dropped: new Losses(),
    }))
    this.lastUsed = { startMs, environment, window }
    return window
  }

  private startOf(timeMs: number): number {
    return Math.floor(timeMs / this.options.windowMs) * this.options.windowMs
  }

  /** The windows whose spans and lines may belong to this one's traces. Only some services of a trace may state their environment. */
  private relatedTo(window: OpenWindow, environment: string, startMs: number): WindowRecords[] {
    const related: WindowRecords[] = []
    for (let fromMs = this.startOf(startMs - LINK_HORIZON_MS); fromMs <= startMs; fromMs += this.options.windowMs) {
      const all = this.windows.get(fromMs) ?? new Map<string, OpenWindow>()
      const others =
        environment === DEFAULT_ENVIRONMENT ? all.values() : [all.get(environment), all.get(DEFAULT_ENVIRONMENT)]
      for (const other of others) if (other && other !== window) related.push(other.records)
    }
    return related
  }

  private summarize(startMs: number, endMs: number, withLosses: boolean): WindowSummary[] {
    const bounds = { linkFromUs: (startMs - LINK_HORIZON_MS) * 1000, fromUs: startMs * 1000, untilUs: endMs * 1000 }
    const environments = [...(this.windows.get(startMs) ?? [])].sort(([a], [b]) => compareText(a, b))
    return environments.map(([environment, window]) => {
      const rows = window.records.rows(environment, this.relatedTo(window, environment, startMs), bounds)
      const cut = new Losses()
      const kept = mapTables((table) => {
        const merged = mergeRows(table, rows[table])
        const over = rowsOverLimit(merged, this.options.limits.rowsPerWindow)
        for (const row of over) cut.add(row, 'dropped')
        return over.size > 0 ? merged.filter((row) => !over.has(row)) : merged
      })
      const losses = [cut, window.dropped, withLosses ? this.losses.get(environment) : undefined]
      const lateSenders = mergeLateSenders(losses.flatMap((each) => each?.senders ?? []))
      const traces = rows.traces.length > 0 ? { traces: rows.traces } : {}
      return { environment, startMs, endMs, ...lossesOf(lateSenders), lateSenders, ...kept, ...traces }
    })
  }
}
