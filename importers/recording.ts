import { sumOf, unique } from '../analysis/collections.js'
import { redactor } from '../analysis/redaction/redact.js'
import { KnownEnvironments } from '../analysis/summaries/environments.js'
import type { Config } from '../schemas/config/config.js'
import { EnvironmentError, InputError } from '../schemas/errors.js'
import type { TimeRange } from '../schemas/exact-time.js'
import { resourceOf } from '../schemas/resource.js'
import { DEFAULT_ENVIRONMENT, type Resource, type TelemetryRecord } from '../schemas/telemetry.js'
import { Cadence } from './cadence.js'
import { readFiles } from './files/read-files.js'
import { DAY_US, type Destination, Intake, type Skipped } from './intake.js'
import { type RecordedCluster, Snapshot } from './kubernetes/snapshot.js'
import { type FileReport, mergeReports, reportOn, strayDays } from './report.js'
import { respellings } from './service-case.js'
import { Spool } from './sort/spool.js'

const MINUTE_US = 60_000_000

export interface Recording {
  /** Every record, redacted and in time order. It may be read more than once. */
  batches(): AsyncIterable<TelemetryRecord[]>
  /** The times of the first and the last record. */
  fromMs: number
  toMs: number
  records: number
  suggestedWindowMs: number
  /** How often its metrics were sampled, where that is known. */
  sampledEveryMs?: number
  skipped: Skipped
  /** Guesses that were made and files that were passed over, each with its file's name. */
  warnings: string[]
  files: FileReport[]
  /** Known in advance only for files. */
  environments?: string[]
  cluster?: RecordedCluster
  /** Set if servers were read: those that failed, and what was left out. */
  degraded?: string[]
  close(): Promise<void>
}

/** What goes with the files, or stands in for them. */
export interface LiveInput {
  /** One that was fetched from a cluster. */
  snapshot?: Snapshot
  /** The range to fetch from the servers under `sources`. */
  fetch?: TimeRange
}

export interface RecordingOptions extends LiveInput {
  config: Config
  onProgress?(text: string): void
}

type Edge = { resource: Resource; callee: string }

/** One export often names the environment where another, of the same outage, does not. Gives those that are left. */
function joinEnvironments(spool: Spool, intakes: Intake[], spell: (service: string) => string): string[] {
  const resources = intakes.filter(({ days }) => days.size).flatMap(({ resources }) => [...resources])
  const known = new KnownEnvironments()
  for (const resource of resources) known.add(resource.environment, { ...resource, service: spell(resource.service) })
  const join = (resource: Resource): Resource =>
    resource.environment === DEFAULT_ENVIRONMENT
      ? resourceOf({ ...resource, environment: known.environmentOf({ ...resource, service: spell(resource.service) }) })
      : resource
  spool.replaceResources(join)
  return unique(resources.map((resource) => join(resource).environment))
}

/** The sorted records without stray days, and the topology repeated in each minute that has data. */
async function* replay(spool: Spool, strays: Set<number>, topology: Edge[]): AsyncIterable<TelemetryRecord[]> {
  let nextMinuteUs = 0
  for await (const sorted of spool.sorted()) {
    const batch: TelemetryRecord[] = []
    for (const record of sorted) {
      const { timeUs } = record
      if (timeUs >= nextMinuteUs) {
        if (strays.has(Math.floor(timeUs / DAY_US))) continue
        nextMinuteUs = (Math.floor(timeUs / MINUTE_US) + 1) * MINUTE_US
        for (const edge of topology) batch.push({ signal: 'dependency', timeUs, ...edge })
      }
      batch.push(record)
    }
    if (batch.length) yield batch
  }
}

/** Counts a snapshot's own records as those of its first file. */
function addSnapshot(intakes: Intake[], destination: Destination): void {
  const intake = intakes.find(({ isSnapshot }) => isSnapshot) ?? new Intake('the cluster', {}, destination)
  if (!intakes.includes(intake)) intakes.push(intake)
  for (const record of destination.snapshot.records()) intake.row(intake.position, record, () => intake.add(record))
}

function nothingIn(paths: string[], files: FileReport[]): InputError {
  const causes = files.flatMap(({ path, skipped, warnings, notes }) => [
    ...skipped.examples.map(({ place, reason }) => `${place}: ${reason}`),
    ...[...warnings, ...notes].map((note) => `${path}: ${note}`),
  ])
  return new InputError([`found no metrics, logs or spans in ${paths.join(', ')}`, ...causes.slice(0, 3)].join('; '))
}

/** Reads the files and folders once, into a sort on disk whose memory is bounded. */
export async function openRecording(paths: string[], options: RecordingOptions): Promise<Recording> {
  const { config, onProgress, snapshot = new Snapshot(config) } = options
  const spool = new Spool()
  const cadence = new Cadence()
  const redact = redactor(config)
  const declared = new Map<string, Edge>()
  const minutes = new Set<number>()
  let added = 0
  const add = (record: TelemetryRecord): void => {
    spool.add(redact(record))
    cadence.observe(record)
    minutes.add(Math.floor(record.timeUs / MINUTE_US))
    if (++added % 10_000 === 0) onProgress?.(`Reading files: ${added.toLocaleString('en')} records`)
  }
  const declare = (resource: Resource, callee: string): void => {
    declared.set(JSON.stringify([resource, callee]), { resource, callee })
  }
  try {
    const destination = { add, declare, snapshot }
    const intakes = await readFiles(paths, config, destination)
    const fetched =
      options.fetch && (await (await import('./sources/fetch.js')).fetchRange(options.fetch, config, destination))
    intakes.push(...(fetched?.intakes ?? []))
    if (snapshot.isPresent) addSnapshot(intakes, destination)
    const strays = strayDays(intakes)
    strays.delete(Math.floor(((snapshot.atMs - 1) * 1000) / DAY_US))
    const spellings = respellings(intakes)
    const spell = (service: string): string => spellings.get(service) ?? service
    if (spellings.size) spool.replaceResources((each) => resourceOf({ ...each, service: spell(each.service) }))
    const files = intakes.map((intake) => reportOn(intake, strays))
    const environments = joinEnvironments(spool, intakes, spell)
    const topology = environments.flatMap((environment) =>
      [...declared.values()].map(({ resource, callee }) => ({
        resource: resourceOf({ ...resource, environment, service: spell(resource.service) }),
        callee: spell(callee),
      })),
    )
    const { range, records, skipped, warnings } = mergeReports(files)
    if (!range && fetched)
      throw new (fetched.failures.length ? EnvironmentError : InputError)(fetched.degraded.join('; '))
    if (!range) throw nothingIn(paths, files)
    const { fromMs, toMs } = range
    const activeMinutes = [...minutes].filter((minute) => !strays.has(Math.floor((minute * MINUTE_US) / DAY_US))).length
    const timed = sumOf(Object.values(records), Number) - sumOf(intakes, ({ dependencies }) => dependencies)
    return {
      batches: () => replay(spool, strays, topology),
      fromMs,
      toMs,
      records: timed + activeMinutes * topology.length,
      sampledEveryMs: cadence.intervalMs(),
      suggestedWindowMs: cadence.suggestWindowMs(Math.min(toMs - fromMs, activeMinutes * 60_000), timed),
      skipped,
      warnings,
      files,
      environments,
      cluster: snapshot.isPresent ? snapshot.recorded(environments) : undefined,
      degraded: fetched?.degraded,
      close: async () => spool.close(),
    }
  } catch (error) {
    spool.close()
    throw error
  }
}
