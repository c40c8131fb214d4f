import { analysing } from '../../activities/revise.js'
import { SeriesBuffer } from '../../analysis/memory/series-buffer.js'
import type { Recording } from '../../importers/recording.js'
import { readWindows } from '../../offline/windows.js'
import { blamed, type Diagnosis, type Family, type Severity } from '../../schemas/diagnosis.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { openStore } from '../../store/store.js'
import { isoTime } from '../../workflows/diagnosis.js'
import { defaults } from '../analysis/simulation.js'
import { type WatchingOptions, watch } from '../sentinel/watching.js'
import { MINUTE, minutesAt, ONSET } from './curves.js'
import { Recorder } from './recorder.js'
import { runSystem, type System } from './system.js'

/** What must be true of an incident's last diagnosis. */
export interface Expected {
  /** The service or node that is blamed first. */
  cause?: string
  /** The pod, where one alone is at fault. */
  component?: string
  reason?: string
  family?: Family
  severity?: Severity
  resolved?: boolean
  /** The earliest and the latest minute for it to open. By default, the five after the onset. */
  opens?: [number, number]
  /** Words of its summary or its evidence. */
  quotes?: string
  /** Words that are in neither. */
  omits?: string
  /** Words of its next steps. */
  advises?: string
}

export interface Story {
  minutes?: number
  /** The minutes between two samples of a metric. */
  step?: number
  /** By default, only the CPU and memory of its healthy pods. */
  system?: System
  record?(recorder: Recorder): void
  /** Nothing that was sent at these times arrives. */
  lost?(at: number): boolean
}

export interface Situation extends Story {
  /** In the order that they open. */
  incidents: Expected[]
  /** Incidents that open before this minute, while there is little history, are not looked at. */
  judgedFrom?: number
  /** A minor incident may open too, if it blames nobody but these. */
  tolerates?: string[]
}

export type Situations = Record<string, Situation>

export function recordingOf(story: Story): Recording {
  const { minutes = ONSET + 7, step = 1, system = { signals: ['usage'] }, record, lost } = story
  const recorder = new Recorder(minutes, step, Number(process.env.SITUATION_SEED ?? 1))
  runSystem(recorder, system)
  record?.(recorder)
  const records = recorder.records().filter(({ timeUs }) => !lost?.(minutesAt(timeUs / 1000)))
  return {
    batches: async function* () {
      yield records
    },
    fromMs: records[0].timeUs / 1000,
    toMs: records[records.length - 1].timeUs / 1000,
    records: records.length,
    suggestedWindowMs: Math.min(step, 5) * MINUTE,
    skipped: { count: 0, examples: [] },
    warnings: [],
    files: [],
    close: async () => {},
  }
}

export async function windowsOf(story: Story): Promise<WindowSummary[]> {
  const recording = recordingOf(story)
  const windows: WindowSummary[] = []
  for await (const event of readWindows({ recording, windowMs: recording.suggestedWindowMs, config: defaults }))
    if ('window' in event) windows.push(event.window)
  return windows
}

/** Nothing is ever written to it. */
const emptyStore = await openStore(':memory:')

/** The last diagnosis of each incident. It leaves out the earlier revisions that a whole replay makes, to be quick. */
export async function replay(story: Story, options: WatchingOptions = {}): Promise<Diagnosis[]> {
  const windows = await windowsOf(story)
  const series = new SeriesBuffer({ windows: windows.length })
  const dependencies = { store: { ...emptyStore, series }, config: options.config ?? defaults }
  const analyse = analysing(dependencies, async () => ({ precedents: [], steps: [] }))
  const diagnoses: Diagnosis[] = []
  for (const incident of await watch(windows, { ...options, series })) {
    const { checkpointsMs, resolvedAtMs } = incident
    const last = await analyse({ incident, latest: null, dismissed: [], opinion: null }, checkpointsMs.at(-1) ?? 0)
    diagnoses.push({ ...last, resolvedAt: resolvedAtMs === null ? undefined : isoTime(resolvedAtMs) })
  }
  return diagnoses
}

/** A diagnosis in the terms of `Expected`. */
export function outcomeOf({ causes: [first], severity, summary, evidence, nextSteps = [], ...times }: Diagnosis) {
  const said = [summary, ...evidence.flatMap(({ text, sample }) => [text, sample ?? ''])].join('\n')
  return {
    cause: first && blamed(first),
    component: first?.component,
    reason: first?.reason,
    family: first?.family,
    severity,
    resolved: times.resolvedAt !== undefined,
    opens: minutesAt(Date.parse(times.detectedAt ?? '')),
    quotes: said,
    omits: said,
    advises: nextSteps.join('\n'),
  }
}
