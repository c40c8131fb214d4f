import { entry, sumOf, unique } from '../analysis/collections.js'
import { historyWindows } from '../analysis/history.js'
import type { Config } from '../schemas/config/config.js'
import type { WindowSummary } from '../schemas/summary.js'
import type { Undelivered } from '../store/alerts.js'
import type { EnvironmentExtent } from '../store/environments.js'
import type { Store } from '../store/store.js'
import { spanMs } from '../streams/sentinel/spans.js'
import type { ConsoleContext } from './context.js'

const RECENT_WINDOWS = 5
/** A notification is given up a day after it was queued, and then shows for another day. */
const UNDELIVERED_SHOWN_MS = 2 * 86_400_000

export interface EnvironmentStatus {
  environment: string
  /** "behind": its telemetry has stopped or is old, or Faultline is working through a backlog. */
  state: 'warming-up' | 'watching' | 'behind'
  latestWindowEnd: string
  lagMs: number
  baseline: { windows: number; needed: number; full: number }
  /** The rest is of the last few windows. */
  services: number
  perMinute: { spans: number; metricPoints: number; logLines: number }
  lateRecords: number
  droppedRecords: number
}

export interface Status {
  waitingFor: string[]
  windowMs: number
  environments: EnvironmentStatus[]
  undelivered: Undelivered[]
}

/** The most that a healthy pipeline lags, with a quiet partition to wait for at each hop. */
export function usualLagMs(windowMs: number, { kafka }: Config): number {
  return 2 * windowMs + kafka.lateness + 2 * kafka.idleTimeout
}

/** What the status needs of one window. */
interface Arrivals {
  endMs: number
  lengthMs: number
  services: string[]
  counts: Record<keyof EnvironmentStatus['perMinute'] | 'lateRecords' | 'droppedRecords', number>
}

function arrivalsIn({
  startMs,
  endMs,
  operations,
  metrics,
  logs,
  lateRecords,
  droppedRecords,
}: WindowSummary): Arrivals {
  return {
    endMs,
    lengthMs: endMs - startMs,
    services: unique([...operations, ...metrics, ...logs].map(({ service }) => service)).filter(Boolean),
    counts: {
      spans: sumOf(operations, ({ duration }) => sumOf(duration.counts, Number)),
      metricPoints: sumOf(metrics, ({ points }) => points),
      logLines: sumOf(logs, ({ count }) => count),
      lateRecords,
      droppedRecords,
    },
  }
}

/** Open pages ask every two seconds, so each window is read once and only its totals are kept. */
const remembered = new WeakMap<Store, Map<string, Arrivals[]>>()

async function recentArrivals(store: Store, { environment, latestEndMs }: EnvironmentExtent): Promise<Arrivals[]> {
  const byEnvironment = entry(remembered, store, () => new Map<string, Arrivals[]>())
  const recent: Arrivals[] = []
  for (const endMs of await store.windows.latestEndsMs(environment, latestEndMs, RECENT_WINDOWS)) {
    const known = byEnvironment.get(environment)?.find((arrivals) => arrivals.endMs === endMs)
    recent.push(...(known ? [known] : (await store.windows.latest(environment, endMs, 1)).map(arrivalsIn)))
  }
  byEnvironment.set(environment, recent)
  return recent
}

async function statusOf(context: ConsoleContext, extent: EnvironmentExtent, nowMs: number): Promise<EnvironmentStatus> {
  const { store, config, windowMs } = context
  const { environment, windows, latestEndMs } = extent
  const recent = await recentArrivals(store, extent)
  const minutes = sumOf(recent, ({ lengthMs }) => lengthMs) / 60_000 || 1
  const total = (what: keyof Arrivals['counts']): number => sumOf(recent, ({ counts }) => counts[what])
  const rate = (what: keyof Arrivals['counts']): number => Math.ceil(total(what) / minutes)
  const [needed, full] = [
    Math.ceil(spanMs('warmUp', { startMs: 0, endMs: windowMs }) / windowMs),
    historyWindows(windowMs),
  ]
  const lagMs = Math.max(0, nowMs - latestEndMs)
  const isBehind = lagMs > usualLagMs(windowMs, config)
  return {
    environment,
    state: isBehind ? 'behind' : windows < needed ? 'warming-up' : 'watching',
    latestWindowEnd: new Date(latestEndMs).toISOString(),
    lagMs,
    baseline: { windows: Math.min(windows, full), needed, full },
    services: new Set(recent.flatMap(({ services }) => services)).size,
    perMinute: { spans: rate('spans'), metricPoints: rate('metricPoints'), logLines: rate('logLines') },
    lateRecords: total('lateRecords'),
    droppedRecords: total('droppedRecords'),
  }
}

/** From the store, so it holds for telemetry that came by any way and to any process. */
export async function readStatus(context: ConsoleContext): Promise<Status> {
  const extents = await context.store.environments()
  return {
    waitingFor: context.waitingFor(),
    windowMs: context.windowMs,
    environments: await Promise.all(extents.map((extent) => statusOf(context, extent, context.now()))),
    undelivered: await context.store.alerts.undelivered(context.now() - UNDELIVERED_SHOWN_MS),
  }
}
