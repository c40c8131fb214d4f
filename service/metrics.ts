import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import type { MetricsSource } from '../console/health.js'
import type { Figures } from '../store/figures.js'
import type { Loss } from '../streams/kafka/membership.js'
import { type Progress, readProgress } from '../streams/kafka/progress.js'
import type { WindowListener } from './analysis/analysis.js'
import { answerWithin } from './probes.js'
import type { RoleContext } from './roles/context.js'

/** Under Prometheus's default scrape timeout, so that an outage costs only the figures that it hides. */
const SOURCE_TIMEOUT_MS = 5000
/** The default of 10 ms would wake an idle process a hundred times a second. */
const EVENT_LOOP_SAMPLE_MS = 1000

const ofProcess = new Registry()
const perEnvironment = (name: string, help: string): Counter =>
  new Counter({ name, help, labelNames: ['environment'], registers: [ofProcess] })
const windows = perEnvironment('faultline_windows_total', 'Windows that this sentinel has observed.')
const late = perEnvironment('faultline_late_records_total', 'Records that came after their window had closed.')
const dropped = perEnvironment('faultline_dropped_records_total', 'Records that a limit left out of a window.')
const countedThroughMs = new Map<string, number>()

const notificationLag = new Histogram({
  name: 'faultline_notification_lag_seconds',
  help: 'From the publication of a diagnosis until a sink had taken its notification.',
  labelNames: ['sink'],
  buckets: [1, 2, 5, 15, 60, 300],
  registers: [ofProcess],
})

export const countNotification = (sink: string, lagMs: number): void => notificationLag.observe({ sink }, lagMs / 1000)

const losses = new Counter({
  name: 'faultline_losses_total',
  help: 'Times that messages had expired, or their topic had been deleted, before they were read.',
  labelNames: ['topic'],
  registers: [ofProcess],
})

export const countLoss = ({ topic }: Loss): void => losses.inc({ topic })

/** Counts each window that this process's sentinel observes, once. */
export const windowCounter: WindowListener = {
  onWindow({ environment, endMs, lateRecords, droppedRecords }) {
    if (endMs <= (countedThroughMs.get(environment) ?? 0)) return
    countedThroughMs.set(environment, endMs)
    windows.inc({ environment })
    late.inc({ environment }, lateRecords)
    dropped.inc({ environment }, droppedRecords)
  },
}

/** Made for each scrape, so that what could not be read is absent, and never stale. */
function snapshot(readiness: RoleContext['readiness'], progress?: Progress, figures?: Figures): Registry {
  const registry = new Registry()
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name, help, labelNames, registers: [registry] })
  const ready = gauge('faultline_ready', '1 for each part or connection of this process that works.', 'part')
  for (const [part, isReady] of readiness) ready.set({ part }, Number(isReady()))
  if (progress) {
    const lag = gauge('faultline_lag_messages', 'Messages that a consumer group has yet to read.', 'consumer', 'topic')
    for (const { messages, ...labels } of progress.lags) lag.set(labels, messages)
    const watermark = gauge('faultline_watermark_seconds', 'The event time through which windows have closed.', 'stage')
    for (const [stage, ms] of Object.entries(progress.closedThroughMs)) if (ms > 0) watermark.set({ stage }, ms / 1000)
    const help = 'Messages set aside in the dead-letter topic.'
    new Counter({ name: 'faultline_dead_letters_total', help, registers: [registry] }).inc(progress.deadLetters)
  }
  if (figures) {
    const open = gauge('faultline_open_incidents', 'Incidents that have not resolved, in all environments.')
    open.set(figures.openIncidents)
    gauge('faultline_model_tokens_last_hour', 'Tokens that all workers have spent.').set(figures.tokensInLastHour)
  }
  return registry
}

/** Call it once in a process. */
export function metricsOf({
  kafka,
  pipeline,
  store,
  readiness,
}: Pick<RoleContext, 'kafka' | 'pipeline' | 'store' | 'readiness'>): MetricsSource {
  collectDefaultMetrics({ register: ofProcess, eventLoopMonitoringPrecision: EVENT_LOOP_SAMPLE_MS })
  // Sampled so rarely, they would only show the interval. nodejs_eventloop_lag_seconds is measured at each scrape.
  for (const { name } of ofProcess.getMetricsAsArray()) {
    if (/^nodejs_eventloop_lag_.+_seconds$|^nodejs_active_.+_total$/.test(name)) ofProcess.removeSingleMetric(name)
  }
  return {
    contentType: ofProcess.contentType,
    async metrics() {
      const [progress, figures] = await Promise.all([
        answerWithin(SOURCE_TIMEOUT_MS, readProgress(kafka, pipeline)).catch(() => undefined),
        answerWithin(SOURCE_TIMEOUT_MS, store.figures(Date.now())).catch(() => undefined),
      ])
      return Registry.merge([snapshot(readiness, progress, figures), ofProcess]).metrics()
    },
  }
}
