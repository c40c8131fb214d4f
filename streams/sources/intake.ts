import type { Config } from '../../schemas/config/config.js'
import type { Resource, TelemetryRecord } from '../../schemas/telemetry.js'

export const MAX_EXAMPLES = 10
export const DAY_US = 86_400_000_000
const EARLIEST_US = Date.UTC(2000, 0) * 1000
const LATEST_US = Date.UTC(2200, 0) * 1000

export interface Skipped {
  count: number
  examples: { place: string; reason: string }[]
}

/** Thrown by a reader for a row that cannot be used. It is no `Error`: a stack trace for each row would be slow. */
export class BrokenRow {
  constructor(readonly reason: string) {}
}

/** A piece of the user's text, fit for a one-line message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text)
}

/** What one file holds for one UTC day. */
export interface DayTally {
  rows: number
  records: Partial<Record<TelemetryRecord['signal'], number>>
  fromUs: number
  toUs: number
  places: string[]
  lastPosition: number
}

export interface Destination {
  add(record: TelemetryRecord): void
  declare(caller: Resource, callee: string): void
}

/** Takes what a reader finds in one file, and keeps the account of it. */
export class Intake {
  format = ''
  /** What `position` counts. */
  unit = 'line'
  position = 0
  readonly columns: { name: string; meaning: string }[] = []
  readonly notes = new Set<string>()
  readonly skipped: Skipped = { count: 0, examples: [] }
  readonly days = new Map<number, DayTally>()
  readonly resources = new Set<Resource>()
  dependencies = 0

  constructor(
    readonly path: string,
    readonly config: Config,
    private readonly destination: Destination,
  ) {}

  get place(): string {
    return this.unit === 'line' ? `${this.path}:${this.position}` : `${this.path}, ${this.unit} ${this.position}`
  }

  /** Reads the row at `position`, and counts it as skipped if it turns out to be broken. */
  row<Row>(position: number, row: Row, read: (row: Row) => void): void {
    this.position = position
    try {
      read(row)
    } catch (error) {
      if (!(error instanceof BrokenRow)) throw error
      this.skip(error.reason)
    }
  }

  skip(reason: string): void {
    if (this.skipped.count++ < MAX_EXAMPLES) this.skipped.examples.push({ place: this.place, reason })
  }

  add(record: TelemetryRecord): void {
    const { timeUs } = record
    if (!(timeUs >= EARLIEST_US && timeUs < LATEST_US)) {
      const date = new Date(timeUs / 1000)
      throw new BrokenRow(`its time is implausible (${date.toJSON() ?? timeUs})`)
    }
    this.tally(record)
    this.resources.add(record.resource)
    this.destination.add(record)
  }

  /** A dependency that holds for the whole recording. */
  declare(caller: Resource, callee: string): void {
    this.dependencies++
    this.resources.add(caller)
    this.destination.declare(caller, callee)
  }

  private tally({ timeUs, signal }: TelemetryRecord): void {
    const day = Math.floor(timeUs / DAY_US)
    let tally = this.days.get(day)
    if (!tally) {
      tally = { rows: 0, records: {}, fromUs: timeUs, toUs: timeUs, places: [], lastPosition: -1 }
      this.days.set(day, tally)
    }
    tally.records[signal] = (tally.records[signal] ?? 0) + 1
    if (timeUs < tally.fromUs) tally.fromUs = timeUs
    if (timeUs > tally.toUs) tally.toUs = timeUs
    if (tally.lastPosition === this.position) return
    tally.lastPosition = this.position
    if (tally.rows++ < MAX_EXAMPLES) tally.places.push(this.place)
  }
}
