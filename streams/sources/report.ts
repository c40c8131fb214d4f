import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { type Intake, MAX_EXAMPLES, type Skipped } from './intake.js'

/** How one file was understood. */
export interface FileReport {
  path: string
  /** '' for a file that was ignored; a note says why. */
  format: string
  columns: { name: string; meaning: string }[]
  records: Partial<Record<TelemetryRecord['signal'], number>>
  /** Null when no record has a time. */
  range: { fromMs: number; toMs: number } | null
  services: string[]
  nodes: string[]
  skipped: Skipped
  notes: string[]
}

// Days belong together unless at least two empty days lie between them.
const MAX_STEP_DAYS = 2
const FEW_ROWS = 10

/** The days that hold only a few rows, far from the bulk of the recording. */
export function strayDays(intakes: Intake[]): Set<number> {
  const tallies = intakes.flatMap((intake) => [...intake.days]).sort(([a], [b]) => a - b)
  const stretches: { days: number[]; rows: number }[] = []
  for (const [day, { rows }] of tallies) {
    const last = stretches.at(-1)
    if (last && day - (last.days.at(-1) ?? day) <= MAX_STEP_DAYS) {
      last.days.push(day)
      last.rows += rows
    } else stretches.push({ days: [day], rows })
  }
  const bulk = stretches.reduce((most, { rows }) => Math.max(most, rows), 0)
  const limit = Math.max(Math.min(FEW_ROWS, bulk / 5), bulk / 10_000)
  return new Set(stretches.filter(({ rows }) => rows <= limit).flatMap(({ days }) => days))
}

export function sumSkipped(parts: Skipped[]): Skipped {
  return {
    count: parts.reduce((sum, { count }) => sum + count, 0),
    examples: parts.flatMap(({ examples }) => examples).slice(0, MAX_EXAMPLES),
  }
}

const distinct = (names: string[]): string[] => [...new Set(names)].filter(Boolean).sort()

export function reportOn(intake: Intake, strays: Set<number>): FileReport {
  const records: FileReport['records'] = intake.dependencies ? { dependency: intake.dependencies } : {}
  const skipped = [intake.skipped]
  let fromMs = Number.POSITIVE_INFINITY
  let toMs = 0
  for (const [day, tally] of intake.days) {
    if (strays.has(day)) {
      const date = new Date(tally.fromUs / 1000).toISOString().slice(0, 10)
      const reason = `its date, ${date}, is days away from the rest of the recording`
      skipped.push({ count: tally.rows, examples: tally.places.map((place) => ({ place, reason })) })
      continue
    }
    fromMs = Math.min(fromMs, Math.floor(tally.fromUs / 1000))
    toMs = Math.max(toMs, Math.ceil(tally.toUs / 1000))
    for (const [signal, count] of Object.entries(tally.records) as [TelemetryRecord['signal'], number][]) {
      records[signal] = (records[signal] ?? 0) + count
    }
  }
  const resources = [...intake.resources]
  return {
    path: intake.path,
    format: intake.format,
    columns: intake.columns,
    records,
    range: toMs ? { fromMs, toMs } : null,
    services: distinct(resources.map(({ service }) => service)),
    nodes: distinct(resources.map(({ node }) => node)),
    skipped: sumSkipped(skipped),
    notes: [...intake.notes],
  }
}
