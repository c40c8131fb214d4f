import { guessRow } from '../../analysis/catalogue/guess.js'
import { entry } from '../../analysis/collections.js'
import type { Exercise } from '../../evaluation/labelled.js'
import type { Recording } from '../../importers/recording.js'
import { withRecording } from '../../offline/recording.js'
import { readWindows } from '../../offline/windows.js'
import { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { drawFor } from './random.js'

export const config = Config.parse({})

export type Disturbance = 'none' | 'thinned' | 'noisy'
type Disturb = (batch: TelemetryRecord[]) => TelemetryRecord[]

export interface Summaries {
  windows: WindowSummary[]
  knownGood: WindowSummary[]
  /** By the end of each query, the window that it cuts short. */
  unclosed: Map<number, WindowSummary[]>
}

/** A uniform factor with a standard deviation of 20%. */
const NOISE_REACH = 0.2 * Math.sqrt(3)

export function disturbances(): Record<Disturbance, Disturb> {
  const kept = new Map<string, boolean>()
  const roles = new Map<string, string>()
  const keeps = (traceId: string): boolean => entry(kept, traceId, () => drawFor(traceId) < 0.5)
  const noisy = (record: TelemetryRecord): TelemetryRecord => {
    // Noise on a success rate of 100% would be failures, not noise.
    if (
      record.signal !== 'metric' ||
      entry(roles, record.name, () => guessRow(record.name, record.unit, '').role) === 'success'
    )
      return record
    const draw = drawFor(`${record.timeUs} ${record.resource.service} ${record.name}`)
    return { ...record, value: record.value * (1 + NOISE_REACH * (2 * draw - 1)) }
  }
  return {
    none: (batch) => batch,
    thinned: (batch) => batch.filter((record) => !('traceId' in record) || keeps(record.traceId)),
    noisy: (batch) => batch.map(noisy),
  }
}

async function read(
  recording: Recording,
  disturb: Disturb,
  windowMs: number,
  stopsMs: number[] = [],
): Promise<Omit<Summaries, 'knownGood'>> {
  async function* batches(): AsyncIterable<TelemetryRecord[]> {
    for await (const batch of recording.batches()) yield disturb(batch)
  }
  const windows: WindowSummary[] = []
  const unclosed = new Map<number, WindowSummary[]>()
  for await (const event of readWindows({ recording: { ...recording, batches }, windowMs, config }, stopsMs)) {
    if ('window' in event) windows.push(event.window)
    else unclosed.set(event.stopMs, event.unclosed)
  }
  return { windows, unclosed }
}

/** Reads the files once, and summarizes them under each disturbance. */
export function summarizeEach<Name extends Disturbance>(
  { telemetry, baseline, queries }: Exercise,
  each: Record<Name, Disturb>,
): Promise<Record<Name, Summaries>> {
  return withRecording([telemetry], config, async (recording) => {
    const windowMs = recording.suggestedWindowMs
    const stopsMs = queries.map(({ toMs }) => toMs)
    const summaries = {} as Record<Name, Summaries>
    for (const name of Object.keys(each) as Name[]) {
      const good = baseline && (await withRecording([baseline], config, (files) => read(files, each[name], windowMs)))
      summaries[name] = {
        ...(await read(recording, each[name], windowMs, stopsMs)),
        knownGood: good ? good.windows : [],
      }
    }
    return summaries
  })
}
