import { basename, dirname } from 'node:path'
import { entry, sumOf, unique } from '../analysis/collections.js'
import type { TelemetryRecord } from '../schemas/telemetry.js'
import { type DayTally, type Intake, MAX_EXAMPLES, type Skipped } from './intake.js'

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
  /** Where a guess was made, or something that may be telemetry was left out. */
  warnings: string[]
}

// Days belong together unless at least two empty days lie between them.
const MAX_STEP_DAYS = 2
const FEW_ROWS = 10
const YEAR_DAYS = 365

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
  const bulk = stretches.reduce((best, stretch) => (stretch.rows > best.rows ? stretch : best), { days: [], rows: 0 })
  const isStray = ({ days: [first = 0], rows }: typeof bulk): boolean => {
    const yearsAway = bulk.days.every((day) => Math.abs(day - first) > YEAR_DAYS)
    return rows <= Math.max(Math.min(FEW_ROWS, bulk.rows / (yearsAway ? 2 : 5)), bulk.rows / (yearsAway ? 20 : 10_000))
  }
  return new Set(stretches.filter(isStray).flatMap(({ days }) => days))
}

function sumSkipped(parts: Skipped[]): Skipped {
  return {
    count: sumOf(parts, ({ count }) => count),
    examples: parts.flatMap(({ examples }) => examples).slice(0, MAX_EXAMPLES),
  }
}

const distinct = (names: string[]): string[] => unique(names).filter(Boolean).sort()

type Counts = FileReport['records']

function sumRecords(parts: Counts[]): Counts {
  const sum: Counts = {}
  for (const [signal, count] of parts.flatMap((part) => Object.entries(part) as [keyof Counts, number][])) {
    sum[signal] = (sum[signal] ?? 0) + count
  }
  return sum
}

function spanOf(ranges: FileReport['range'][]): FileReport['range'] {
  return ranges.reduce(
    (a, b) => (a && b ? { fromMs: Math.min(a.fromMs, b.fromMs), toMs: Math.max(a.toMs, b.toMs) } : (a ?? b)),
    null,
  )
}

export function reportOn(intake: Intake, strays: Set<number>): FileReport {
  const tallies = (stray: boolean): DayTally[] =>
    [...intake.days].filter(([day]) => strays.has(day) === stray).map(([, tally]) => tally)
  const strayRows = tallies(true).map(({ rows, places, fromUs }) => {
    const reason = `its date, ${new Date(fromUs / 1000).toISOString().slice(0, 10)}, is days away from the rest of the recording`
    return { count: rows, examples: places.map((place) => ({ place, reason })) }
  })
  const kept = tallies(false)
  const resources = [...intake.resources]
  return {
    path: intake.path,
    format: intake.format,
    columns: intake.columns,
    records: sumRecords([
      ...kept.map(({ records }) => records),
      intake.dependencies ? { dependency: intake.dependencies } : {},
    ]),
    range: spanOf(
      kept.map(({ fromUs, toUs }) => ({ fromMs: Math.floor(fromUs / 1000), toMs: Math.ceil(toUs / 1000) })),
    ),
    services: distinct(resources.map(({ service }) => service)),
    nodes: distinct(resources.map(({ node }) => node)),
    skipped: sumSkipped([intake.skipped, ...strayRows]),
    notes: [...intake.notes],
    warnings: [...intake.warnings],
  }
}

/** A warning that several files share is given once. */
function warningsOf(files: FileReport[]): string[] {
  const names = new Map<string, string[]>()
  for (const { path, warnings } of files)
    for (const warning of warnings) entry(names, warning, () => []).push(basename(path))
  return [...names].map(([warning, all]) => {
    const more = all.length > MAX_EXAMPLES ? ` and ${all.length - MAX_EXAMPLES} more` : ''
    return `${all.slice(0, MAX_EXAMPLES).join(', ')}${more}: ${warning}`
  })
}

/** Several files as one. The format and columns are the first's. */
export function mergeReports(files: FileReport[]): FileReport {
  const [first] = files
  return {
    path: `${dirname(first?.path ?? '')}: ${files.length} files like ${basename(first?.path ?? '')}`,
    format: first?.format ?? '',
    columns: first?.columns ?? [],
    records: sumRecords(files.map(({ records }) => records)),
    range: spanOf(files.map(({ range }) => range)),
    services: distinct(files.flatMap(({ services }) => services)),
    nodes: distinct(files.flatMap(({ nodes }) => nodes)),
    skipped: sumSkipped(files.map(({ skipped }) => skipped)),
    notes: distinct(files.flatMap(({ notes }) => notes)),
    warnings: warningsOf(files),
  }
}
