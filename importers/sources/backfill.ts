import { catalogueOf } from '../../activities/series.js'
import { groupBy, sumOf } from '../../analysis/collections.js'
import { History } from '../../analysis/history.js'
import { hourOf, rollUpHour } from '../../analysis/memory/rollup.js'
import { Observer } from '../../analysis/signals/observer.js'
import type { Config } from '../../schemas/config/config.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import { HOUR_MS, type RolledUpHour } from '../../schemas/series-query.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { DEFAULT_ENVIRONMENT, type TelemetryRecord } from '../../schemas/telemetry.js'
import type { Store } from '../../store/store.js'
import { MetricSource, summarize } from './metrics.js'
import { inEnvironment } from './reader.js'

/** A longer step would smooth the peaks away, and ordinary readings would then seem unusual. */
const STEP_MS = 60_000
/** The long memory judges nothing by less than a day. */
const LEAST_HOURS = 26
/** As a multiple of `maxSamples`. */
const BUDGET = 2
const CHUNK_SAMPLES = 60_000
const MAX_CHUNK_HOURS = 24

export interface Backfill {
  hours: number
  /** The metrics that did not fit within the limit on samples. */
  leftOut: string[]
}

interface Plan extends TimeRange {
  names: string[]
  leftOut: string[]
  chunkMs: number
}

/** Reads the last hour, to learn how many metrics and hours fit within the budget. */
async function plan(source: MetricSource, { sources: { prometheus } }: Config, toMs: number): Promise<Plan> {
  const lastHour = { fromMs: toMs - HOUR_MS + STEP_MS, toMs }
  const all = await source.names([], lastHour, { withOthers: false })
  const budget = BUDGET * prometheus.maxSamples
  const counts: number[] = []
  const sink = { add: ({ length }: TelemetryRecord[]) => void counts.push(length), degrade: () => {} }
  const query = { ...lastHour, matchers: [], names: all, stepMs: STEP_MS }
  const leftOut = await source.readNames(query, budget / LEAST_HOURS, sink)
  const samples = sumOf(counts, Number)
  const hours = samples ? Math.floor(Math.min(prometheus.backfill / HOUR_MS, budget / samples)) : 0
  const chunkMs = HOUR_MS * Math.max(1, Math.min(MAX_CHUNK_HOURS, Math.floor(CHUNK_SAMPLES / samples)))
  return {
    fromMs: toMs - hours * HOUR_MS,
    toMs,
    names: all.filter((name) => !leftOut.includes(name)),
    leftOut,
    chunkMs,
  }
}

function rollUp(windows: readonly WindowSummary[], observer: Observer): RolledUpHour[] {
  return [...groupBy(windows, ({ startMs }) => hourOf(startMs))].map(([startMs, own]) => {
    const { series } = History.of(own.map((window) => observer.observe(window)))
    return rollUpHour(startMs, own, series)
  })
}

/**
 * Fills an environment's long memory from Prometheus, if `first` is its first window. What names no environment is
 * taken to be of the first one that sends. After a crash it goes on where it stopped.
 */
export async function backfill(
  store: Store,
  config: Config,
  first: WindowSummary,
  signal: AbortSignal,
): Promise<Backfill | undefined> {
  const { environment } = first
  const settings = config.sources.prometheus
  if (!settings.url || !settings.backfill || (settings.environment ?? environment) !== environment) return undefined
  if ((await store.windows.latestEndMs(environment)) !== undefined) return undefined
  const takesUnnamed = (await store.environments()).length === 0
  const isOwn = ({ resource }: TelemetryRecord): boolean =>
    resource.environment === environment || (takesUnnamed && resource.environment === DEFAULT_ENVIRONMENT)

  const source = new MetricSource(config, signal)
  const { names, leftOut, chunkMs, ...range } = await plan(source, config, hourOf(first.startMs))
  const observer = new Observer(catalogueOf(config))
  // So that an entity has the id that live telemetry gives it.
  observer.directory.learn(first)
  let hours = 0
  const doneMs = (await store.series.checkpoint(environment))?.throughMs ?? 0
  for (let fromMs = Math.max(range.fromMs, doneMs); fromMs < range.toMs; fromMs += chunkMs) {
    const chunk = { fromMs, toMs: Math.min(range.toMs, fromMs + chunkMs) - STEP_MS }
    const records: TelemetryRecord[][] = []
    const sink = { add: (some: TelemetryRecord[]) => void records.push(some.filter(isOwn)), degrade: () => {} }
    await source.readNames({ ...chunk, matchers: [], names, stepMs: STEP_MS }, Number.POSITIVE_INFINITY, sink)
    const rolledUp = rollUp(summarize(inEnvironment(records.flat(), environment), STEP_MS, config), observer)
    await store.appendRollups(environment, rolledUp)
    hours += rolledUp.length
  }
  return { hours, leftOut }
}
