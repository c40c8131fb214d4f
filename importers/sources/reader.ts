import { secretScrubber } from '../../analysis/redaction/redact.js'
import type { ServerOptions } from '../../connectors/http.js'
import type { Config } from '../../schemas/config/config.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import { resourceOf } from '../../schemas/resource.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { Intake } from '../intake.js'
import { JsonDocuments } from '../json/documents.js'
import { Snapshot } from '../kubernetes/snapshot.js'

const MAX_ERROR_CHARACTERS = 1000

/** How many requests one server is sent at a time. */
export const REQUESTS_AT_ONCE = 4

/** Receives what a server has for a range. */
export interface Sink {
  add(records: TelemetryRecord[]): void
  /** Says what was left out, in a sentence that names the server. */
  degrade(message: string): void
}

export interface Contents {
  noun: 'metric' | 'label' | 'service'
  names: string[]
}

/** A server that can be read for a whole range, as files are. */
export interface Reader {
  title: string
  /** A cheap query, which shows that it answers. */
  contents(range: TimeRange): Promise<Contents>
  read(range: TimeRange, sink: Sink): Promise<void>
}

export const serverOptions = (config: Config, signal?: AbortSignal): ServerOptions => ({
  scrub: secretScrubber(config, MAX_ERROR_CHARACTERS),
  signal,
})

/** The records of a server's JSON, read as a download of it would be. They are not yet redacted. */
export function recordsIn(document: unknown, config: Config): TelemetryRecord[] {
  const records: TelemetryRecord[] = []
  const add = (record: TelemetryRecord): void => void records.push(record)
  const intake = new Intake('unknown', {}, { add, declare: () => {}, snapshot: new Snapshot(config) })
  const documents = new JsonDocuments(intake)
  intake.row(0, document, () => documents.read(document))
  documents.end()
  return records
}

export function inEnvironment(records: TelemetryRecord[], environment: string | undefined): TelemetryRecord[] {
  if (environment === undefined) return records
  const moved = new Map<TelemetryRecord['resource'], TelemetryRecord['resource']>()
  return records.map((record) => {
    const resource = moved.get(record.resource) ?? resourceOf({ ...record.resource, environment })
    moved.set(record.resource, resource)
    return { ...record, resource }
  })
}

/** The items in groups, each of which may be asked for at once. */
export function inTurns<Item>(items: readonly Item[]): Item[][] {
  const count = Math.ceil(items.length / REQUESTS_AT_ONCE)
  return Array.from({ length: count }, (_, turn) => items.slice(turn * REQUESTS_AT_ONCE, (turn + 1) * REQUESTS_AT_ONCE))
}

/** At most `most` parts of a range, which begin on whole minutes. */
export function slicesOf({ fromMs, toMs }: TimeRange, most: number): TimeRange[] {
  const sliceMs = 60_000 * Math.ceil((toMs - fromMs) / 60_000 / most)
  const slices: TimeRange[] = []
  for (let startMs = Math.floor(fromMs / 60_000) * 60_000; startMs < toMs; startMs += sliceMs) {
    slices.push({ fromMs: Math.max(fromMs, startMs), toMs: Math.min(toMs, startMs + sliceMs) })
  }
  return slices
}
