import { sumOf } from '../analysis/collections.js'
import { historyWindows } from '../analysis/history.js'
import type { Config } from '../schemas/config/config.js'
import type { WindowSummary } from '../schemas/summary.js'
import type { Undelivered } from '../store/alerts.js'
import type { EnvironmentExtent } from '../store/environments.js'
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

async function statusOf(context: ConsoleContext, extent: EnvironmentExtent, nowMs: number): Promise<EnvironmentStatus> {
  const { store, config, windowMs } = context
  const { environment, windows, latestEndMs } = extent
  const recent = await store.windows.latest(environment, latestEndMs, RECENT_WINDOWS)
  const minutes = sumOf(recent, ({ startMs, endMs }) => endMs - startMs) / 60_000 || 1
  const rate = (counts: (window: WindowSummary) => number[]): number =>
    Math.ceil(sumOf(recent.flatMap(counts), Number) / minutes)
  const services = recent.flatMap(({ operations, metrics, logs }) => [...operations, ...metrics, ...logs])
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
    services: new Set(services.map(({ service }) => service).filter(Boolean)).size,
    perMinute: {
      spans: rate(({ operations }) => operations.flatMap(({ duration }) => duration.counts)),
      metricPoints: rate(({ metrics }) => metrics.map(({ points }) => points)),
      logLines: rate(({ logs }) => logs.map(({ count }) => count)),
    },
    lateRecords: sumOf(recent, ({ lateRecords }) => lateRecords),
    droppedRecords: sumOf(recent, ({ droppedRecords }) => droppedRecords),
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
