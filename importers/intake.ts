import type { z } from 'zod'
import type { FileRule } from '../schemas/config/input.js'
import { firstIssue } from '../schemas/errors.js'
import type { Resource, TelemetryRecord } from '../schemas/telemetry.js'
import type { Snapshot } from './kubernetes/snapshot.js'

export const MAX_EXAMPLES = 10
export const DAY_US = 86_400_000_000
const EARLIEST_US = Date.UTC(2000, 0) * 1000
const LATEST_US = Date.UTC(2200, 0) * 1000
const MAX_NAME_CHARS = 4000

export function isPlausible(timeUs: number): boolean {
  return timeUs >= EARLIEST_US && timeUs < LATEST_US
}

function nameCharsOf(record: TelemetryRecord): number {
  const { environment, service, instance, node, version } = record.resource
  const ofResource = environment.length + service.length + instance.length + node.length + version.length
  if (record.signal === 'metric') return ofResource + record.name.length + record.unit.length
  const ids = record.signal === 'span' || record.signal === 'log' ? record.traceId.length + record.spanId.length : 0
  return ofResource + ids + (record.signal === 'span' ? record.parentSpanId.length : 0)
}

/** What the configuration says about one file. */
export type FileSettings = Omit<FileRule, 'match'>

export interface Skipped {
  count: number
  examples: { place: string; reason: string }[]
}

/** Thrown by a reader for a row that cannot be used. It is no `Error`: a stack trace for each row would be slow. */
export class BrokenRow {
  constructor(readonly reason: string) {}
}

/** One item of a JSON format, which is a broken row if it does not fit the schema. */
export function validRow<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value)
  if (!result.success) throw new BrokenRow(firstIssue(result.error))
  return result.data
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
}

export interface Destination {
  add(record: TelemetryRecord): void
  declare(caller: Resource, callee: string): void
  snapshot: Snapshot
}

/** Receives one file's records, and counts what was read and what was skipped. */
export class Intake {
  format = ''
  /** What `position` counts. */
  unit = 'line'
  position = 0
  columns: { name: string; meaning: string }[] = []
  readonly notes = new Set<string>()
  /** The notes that every command should show, because a guess was made or data was left out. */
  readonly warnings = new Set<string>()
  readonly skipped: Skipped = { count: 0, examples: [] }
  readonly days = new Map<number, DayTally>()
  readonly resources = new Set<Resource>()
  dependencies = 0
  /** It is part of a cluster's snapshot, and need give no records. */
  isSnapshot = false
  private rowCounted = false

  constructor(
    readonly path: string,
    readonly settings: FileSettings,
    private readonly destination: Destination,
  ) {}

  get isEmpty(): boolean {
    return !this.days.size && !this.dependencies && !(this.isSnapshot && this.snapshot.isPresent)
  }

  get snapshot(): Snapshot {
    return this.destination.snapshot
  }

  get place(): string {
    return this.unit === 'line' ? `${this.path}:${this.position}` : `${this.path}, ${this.unit} ${this.position}`
  }

  /** Reads the row at `position`, and counts it as skipped if it turns out to be broken. */
  row<Row>(position: number, row: Row, read: (row: Row) => void): void {
    this.position = position
    this.rowCounted = false
    try {
      read(row)
    } catch (error) {
      if (error instanceof BrokenRow) this.skip(error.reason)
      else if (error instanceof RangeError && error.message.includes('call stack'))
        this.skip('it is too long, or nested too deeply')
      else throw error
    }
  }

  /** Reads one of the many items that a line or a document holds. Only a document's items are numbered. */
  item<Item>(item: Item, read: (item: Item) => void): void {
    this.row(this.position + Number(this.unit === 'item'), item, read)
  }

  skip(reason: string, position = this.position): void {
    this.position = position
    if (this.skipped.count++ < MAX_EXAMPLES) this.skipped.examples.push({ place: this.place, reason })
  }

  add(record: TelemetryRecord): void {
    const { timeUs } = record
    if (!isPlausible(timeUs))
      throw new BrokenRow(`its time is implausible (${new Date(timeUs / 1000).toJSON() ?? timeUs})`)
    if (nameCharsOf(record) > MAX_NAME_CHARS)
      throw new BrokenRow(`its names and ids exceed ${MAX_NAME_CHARS} characters`)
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
      tally = { rows: 0, records: {}, fromUs: timeUs, toUs: timeUs, places: [] }
      this.days.set(day, tally)
    }
    tally.records[signal] = (tally.records[signal] ?? 0) + 1
    if (timeUs < tally.fromUs) tally.fromUs = timeUs
    if (timeUs > tally.toUs) tally.toUs = timeUs
    if (this.rowCounted) return
    this.rowCounted = true
    if (tally.rows++ < MAX_EXAMPLES) tally.places.push(this.place)
  }
}
