import type { Config } from '../../schemas/config/config.js'
import { InputError } from '../../schemas/errors.js'
import type { Resource, TelemetryRecord } from '../../schemas/telemetry.js'
import { redactor } from '../summaries/redact.js'
import { Cadence } from './cadence.js'
import { readFiles } from './files/read-files.js'
import { DAY_US, type Skipped } from './intake.js'
import { type FileReport, mergeReports, reportOn, strayDays } from './report.js'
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
  skipped: Skipped
  files: FileReport[]
  close(): Promise<void>
}

export interface RecordingOptions {
  config: Config
  onProgress?(text: string): void
}

type Topology = Map<string, { resource: Resource; callee: string }>

/** A topology has no time of its own, so it is stated again in each minute that has data. */
async function* replay(spool: Spool, strays: Set<number>, topology: Topology): AsyncIterable<TelemetryRecord[]> {
  let nextMinuteUs = 0
  for await (const sorted of spool.sorted()) {
    const batch: TelemetryRecord[] = []
    for (const record of sorted) {
      const { timeUs } = record
      if (timeUs >= nextMinuteUs) {
        if (strays.has(Math.floor(timeUs / DAY_US))) continue
        nextMinuteUs = (Math.floor(timeUs / MINUTE_US) + 1) * MINUTE_US
        for (const edge of topology.values()) batch.push({ signal: 'dependency', timeUs, ...edge })
      }
      batch.push(record)
    }
    if (batch.length) yield batch
  }
}

function nothingIn(paths: string[], files: FileReport[]): InputError {
  const causes = files.flatMap(({ path, skipped, warnings, notes }) => [
    ...skipped.examples.map(({ place, reason }) => `${place}: ${reason}`),
    ...[...warnings, ...notes].map((note) => `${path}: ${note}`),
  ])
  return new InputError([`found no metrics, logs or spans in ${paths.join(', ')}`, ...causes.slice(0, 3)].join('; '))
}

/** Reads the files and folders once, into a sort on disk whose memory is bounded. */
export async function openRecording(paths: string[], { config, onProgress }: RecordingOptions): Promise<Recording> {
  const spool = new Spool()
  const cadence = new Cadence()
  const redact = redactor(config)
  const topology: Topology = new Map()
  const minutes = new Set<number>()
  let added = 0
  const add = (record: TelemetryRecord): void => {
    spool.add(redact(record))
    cadence.observe(record)
    minutes.add(Math.floor(record.timeUs / MINUTE_US))
    if (++added % 10_000 === 0) onProgress?.(`Reading files: ${added.toLocaleString('en')} records`)
  }
  const declare = (resource: Resource, callee: string): void => {
    topology.set(JSON.stringify([resource, callee]), { resource, callee })
  }
  try {
    const intakes = await readFiles(paths, config, { add, declare })
    const strays = strayDays(intakes)
    const files = intakes.map((intake) => reportOn(intake, strays))
    const { range, records, skipped } = mergeReports(files)
    if (!range) throw nothingIn(paths, files)
    const { fromMs, toMs } = range
    const activeMinutes = [...minutes].filter((minute) => !strays.has(Math.floor((minute * MINUTE_US) / DAY_US))).length
    const timed =
      Object.values(records).reduce((a, b) => a + b, 0) - intakes.reduce((sum, intake) => sum + intake.dependencies, 0)
    return {
      batches: () => replay(spool, strays, topology),
      fromMs,
      toMs,
      records: timed + activeMinutes * topology.size,
      suggestedWindowMs: cadence.suggestWindowMs(Math.min(toMs - fromMs, activeMinutes * 60_000), timed),
      skipped,
      files,
      close: async () => spool.close(),
    }
  } catch (error) {
    spool.close()
    throw error
  }
}
