import type { Observation, Reading, Signal } from './series.js'

export const HOUR_MS = 3_600_000
export const DAY_MS = 24 * HOUR_MS
/** How far back the long memory reaches. */
export const MEMORY_MS = 14 * DAY_MS

/** A signal, as it was described at its last reading here, and its readings, oldest first. */
export interface Series {
  signal: Signal
  /** They are unpacked when asked for, so choose among a large system's series by their signals first. */
  readonly readings: Reading[]
}

/**
 * One clock hour of a signal, in single precision. An hour without a reading has no rollup. Within an hour that has one,
 * a sparse signal counts as 0 in the other windows.
 */
export interface Rollup {
  startMs: number
  /** How many values it sums up. */
  readings: number
  min: number
  max: number
  median: number
  /** The lowest and the highest level that held for two readings in a row. */
  low: number
  high: number
  /** Whether the signal's entity or caller was in an incident during the hour. */
  troubled: boolean
}

export interface RolledUpHour {
  startMs: number
  rollups: { signal: Signal; rollup: Rollup }[]
}

export interface SeriesWindow {
  startMs: number
  endMs: number
  /** The entities that were in an incident, so that what they read in this hour does not become normal. */
  troubled?: readonly string[]
}

export interface RollupQuery {
  environment: string
  /** Selects the readings or hours that end after `fromMs`, and at or before `toMs`. */
  fromMs: number
  toMs: number
  /** Unset: every signal. */
  keys?: readonly string[]
}

export interface SeriesQuery extends RollupQuery {
  /** Only the signals with one of these as their entity or caller. */
  entities?: readonly string[]
}

/** An answer about a time that has been appended never changes, until retention removes its data. Do not change it. */
export interface SeriesSource {
  /**
   * The signals that have a reading in the range, ordered by key. In an answer of over 600,000 readings, the older
   * ones have no pods, samples or trace ids, unless they are of events.
   */
  read(query: SeriesQuery): Promise<Series[]>
  /** By key, oldest first. */
  rollups(query: RollupQuery): Promise<Map<string, Rollup[]>>
  /** The last `limit` windows that had readings and end at or before `beforeMs`, oldest first. */
  windows(environment: string, beforeMs: number, limit: number): Promise<SeriesWindow[]>
}

export interface SeriesCheckpoint {
  /** The end of the last window that was appended. */
  throughMs: number
  /** The last `state` that was given. */
  state: unknown
}

export interface SeriesStore extends SeriesSource {
  /**
   * Adds a window's readings, which end when it does, together with `state`, a JSON value. A window that does not end
   * after the checkpoint is ignored, as is a second reading of one signal.
   */
  append(
    environment: string,
    window: SeriesWindow,
    observations: readonly Observation[],
    state?: unknown,
  ): Promise<void>
  checkpoint(environment: string): Promise<SeriesCheckpoint | undefined>
}
