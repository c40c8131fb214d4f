import { EnvironmentJoiner } from '../analysis/summaries/environments.js'
import { withSnapshot } from '../importers/kubernetes/snapshot.js'
import type { Recording } from '../importers/recording.js'
import type { Progress } from '../io/progress.js'
import { clockTime } from '../io/time-text.js'
import type { Config } from '../schemas/config/config.js'
import type { WindowSummary } from '../schemas/summary.js'
import type { Store } from '../store/store.js'
import { Summarizer } from '../streams/summarizer/summarizer.js'

export interface Reading {
  recording: Recording
  windowMs: number
  config: Config
  progress?: Progress
}

/** What an engine works on. The store holds the baseline and the experience, and no other recording's windows. */
export interface Analysis extends Reading {
  store: Store
}

/** A closed window, or a stop that has been reached: all before it is read, and `unclosed` is the open window cut there. */
export type ReadingEvent = { window: WindowSummary } | { stopMs: number; unclosed: WindowSummary[] }

/** Summarizes a recording in one pass, pausing at each of `stopsMs` before any later record has been seen. */
export async function* readWindows(
  { recording, windowMs, config, progress }: Reading,
  stopsMs: number[] = [],
): AsyncGenerator<ReadingEvent> {
  const summarizer = new Summarizer({ windowMs, limits: config.limits })
  const joiner = new EnvironmentJoiner()
  const stops = [...new Set(stopsMs)].sort((a, b) => b - a)
  const complete = (windows: WindowSummary[]): WindowSummary[] =>
    windows.map((window) => withSnapshot(window, recording.cluster))
  function* reach(timeMs: number): Generator<ReadingEvent> {
    for (let stopMs = stops.at(-1); stopMs !== undefined && stopMs <= timeMs; stopMs = stops.at(-1)) {
      stops.pop()
      for (const window of joiner.join(complete(summarizer.closeThrough(stopMs)))) yield { window }
      yield { stopMs, unclosed: joiner.join(complete(summarizer.preview(stopMs))) }
    }
    for (const window of joiner.join(complete(summarizer.closeThrough(timeMs)))) yield { window }
  }

  let nextPauseMs = 0
  let read = 0
  for await (const batch of recording.batches()) {
    for (const record of batch) {
      const timeMs = record.timeUs / 1000
      if (timeMs >= nextPauseMs) {
        progress?.show(() => `Analysing ${clockTime(timeMs)} (${Math.floor((100 * read) / recording.records)}%)`)
        yield* reach(timeMs)
        nextPauseMs = Math.min((Math.floor(timeMs / windowMs) + 1) * windowMs, stops.at(-1) ?? Number.POSITIVE_INFINITY)
      }
      summarizer.add(record)
      read++
    }
  }
  yield* reach(Number.POSITIVE_INFINITY)
}
