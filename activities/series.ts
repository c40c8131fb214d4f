import pLimit, { type LimitFunction } from 'p-limit'
import { Catalogue } from '../analysis/catalogue/catalogue.js'
import { entry } from '../analysis/collections.js'
import { Directory, type DirectoryState } from '../analysis/entities/directory.js'
import { History, historyWindows } from '../analysis/history.js'
import { LongMemory } from '../analysis/memory/recall.js'
import { hourOf } from '../analysis/memory/rollup.js'
import { Observer } from '../analysis/signals/observer.js'
import { isJudged } from '../analysis/signals/roles.js'
import { BRIDGED_WINDOWS, bridgeMs } from '../analysis/summaries/increments.js'
import { catalogueFiles } from '../io/catalogue.js'
import type { Scope } from '../schemas/case-file.js'
import type { Config } from '../schemas/config/config.js'
import type { Incident } from '../schemas/incident.js'
import { MEMORY_MS } from '../schemas/series-query.js'
import type { WindowSummary } from '../schemas/summary.js'
import type { Store } from '../store/store.js'

/** What is stored with each window's readings, so that the next window can be read after a restart. */
export interface SeriesState {
  directory: DirectoryState
  /** Incidents that a silence or a mute keeps from opening. */
  held?: Incident[]
}

/** Among more signals than this, only those of the incident's first suspect are held against their last two weeks. */
const MAX_REMEMBERED = 1000

const catalogues = new WeakMap<Config, Catalogue>()
const readQueues = new WeakMap<Store, LimitFunction>()
const knownGoodHistories = new WeakMap<WindowSummary, History>()

export const catalogueOf = (config: Config): Catalogue =>
  entry(catalogues, config, () => new Catalogue(catalogueFiles(config), config.metricRoles))

export async function storedState(
  { series }: Pick<Store, 'series'>,
  environment: string,
): Promise<SeriesState | undefined> {
  return (await series.checkpoint(environment))?.state as SeriesState | undefined
}

/** The readings of some windows, with nothing known from before them. */
export function historyOf(config: Config, windows: readonly WindowSummary[]): History {
  const observer = new Observer(catalogueOf(config))
  return History.of(windows.map((window) => observer.observe(window)))
}

export async function knownGoodOf(store: Store, config: Config, environment: string): Promise<History> {
  const windows = await store.windows.knownGood(environment)
  const last = windows.at(-1)
  return last ? entry(knownGoodHistories, last, () => historyOf(config, windows)) : new History()
}

/**
 * An observer that has seen the stored windows through `throughMs`. Windows whose readings are not stored yet, such as
 * those of an earlier release, get them now.
 */
export async function resumeObserver(
  store: Store,
  config: Config,
  environment: string,
  throughMs: number,
  heartbeat?: () => Promise<void>,
): Promise<Observer> {
  const checkpoint = await store.series.checkpoint(environment)
  const state = checkpoint?.state as SeriesState | undefined
  const observer = new Observer(catalogueOf(config), new Directory(state?.directory))
  const readMs = checkpoint?.throughMs ?? 0
  const [last] = await store.series.windows(environment, readMs, 1)
  const fromMs = last ? readMs - bridgeMs(last.endMs - last.startMs) - (last.endMs - last.startMs) : readMs
  for await (const window of store.windows.each(environment, fromMs, BRIDGED_WINDOWS, Math.max(readMs, throughMs))) {
    await heartbeat?.()
    if (window.endMs <= readMs) observer.resume(window)
    else {
      const observations = observer.observe(window)
      await store.series.append(environment, window, observations, { ...state, directory: observer.directory.state })
    }
  }
  return observer
}

export interface Telemetry {
  /** The history before the scope, and the readings within it. */
  history: History
  knownGood: History
  directory: Directory
  memory?: LongMemory
}

async function readNow(
  store: Store,
  config: Config,
  { environment, fromMs, toMs, focus, within }: Scope,
  unclosed: readonly WindowSummary[],
): Promise<Telemetry> {
  const checkpoint = await store.series.checkpoint(environment)
  const isBehind = unclosed.length > 0 || (checkpoint?.throughMs ?? 0) < toMs
  const observer = isBehind ? await resumeObserver(store, config, environment, toMs) : undefined
  const [last] = await store.series.windows(environment, toMs, 1)
  const [first] = await store.series.windows(environment, fromMs, last ? historyWindows(last.endMs - last.startMs) : 0)
  const stored = await store.series.read({ environment, fromMs: first?.startMs ?? fromMs, toMs })
  const chosen = new Set(focus ? [focus.entity] : within)
  const keys = stored
    .filter(({ signal }) => isJudged(signal) && (stored.length <= MAX_REMEMBERED || chosen.has(signal.entity)))
    .map(({ signal }) => signal.key)
  const rollups = await store.series.rollups({ environment, fromMs: hourOf(fromMs) - MEMORY_MS, toMs, keys })
  const added = unclosed.map((window) => observer?.observe(window) ?? [])
  return {
    history: added.length ? History.of(added, stored) : new History(stored),
    knownGood: await knownGoodOf(store, config, environment),
    memory: new LongMemory((key) => rollups.get(key) ?? []),
    directory: observer?.directory ?? new Directory((checkpoint?.state as SeriesState | undefined)?.directory),
  }
}

/**
 * Reads nothing past the scope's end, however much more is stored. `unclosed` is a last window that was cut there.
 * Reads take turns: each of a large system takes hundreds of megabytes, and several at once would all end late.
 */
export function readTelemetry(
  store: Store,
  config: Config,
  scope: Scope,
  unclosed: readonly WindowSummary[] = [],
): Promise<Telemetry> {
  return entry(readQueues, store, () => pLimit(1))(readNow, store, config, scope, unclosed)
}
