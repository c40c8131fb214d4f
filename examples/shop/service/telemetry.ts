import { availableParallelism } from 'node:os'
import { metrics } from '@opentelemetry/api'
import { logs } from '@opentelemetry/api-logs'
import { setGlobalErrorHandler } from '@opentelemetry/core'
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-proto'
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-proto'
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { defaultResource, resourceFromAttributes } from '@opentelemetry/resources'
import { BatchLogRecordProcessor, LoggerProvider } from '@opentelemetry/sdk-logs'
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics'
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node'
import { messageOf } from '../../../schemas/errors.js'
import type { ServiceSettings } from './messages.js'

const BATCH_DELAY_MS = 1000
const CPU_MODES = ['user', 'system'] as const

/** Starts the OpenTelemetry SDK for this process. The function that it returns flushes and stops it. */
export function startTelemetry(settings: ServiceSettings): () => Promise<unknown> {
  const to = (signal: string): { url: string } => ({ url: `${settings.otlpEndpoint}/v1/${signal}` })
  // No resource detectors: they would put the machine's host name, user and paths into recordings.
  const resource = defaultResource().merge(
    resourceFromAttributes({
      'service.name': settings.name,
      'service.version': '1.0.0',
      'deployment.environment.name': settings.environment,
    }),
  )
  const tracing = new NodeTracerProvider({
    resource,
    spanProcessors: [
      new BatchSpanProcessor(new OTLPTraceExporter(to('traces')), { scheduledDelayMillis: BATCH_DELAY_MS }),
    ],
  })
  const logging = new LoggerProvider({
    resource,
    processors: [
      new BatchLogRecordProcessor({ exporter: new OTLPLogExporter(to('logs')), scheduledDelayMillis: BATCH_DELAY_MS }),
    ],
  })
  const metering = new MeterProvider({
    resource,
    readers: [
      new PeriodicExportingMetricReader({
        exporter: new OTLPMetricExporter(to('metrics')),
        exportIntervalMillis: settings.metricIntervalMs,
      }),
    ],
  })
  tracing.register()
  logs.setGlobalLoggerProvider(logging)
  metrics.setGlobalMeterProvider(metering)
  observeProcess()
  warnOnFirstFailedExport(settings)
  return () => Promise.allSettled([tracing.shutdown(), logging.shutdown(), metering.shutdown()])
}

/** Left alone, the SDK drops what it cannot export and says nothing. */
function warnOnFirstFailedExport({ name, otlpEndpoint }: ServiceSettings): void {
  setGlobalErrorHandler((error) => {
    console.error(`shop: ${name} cannot export to ${otlpEndpoint}: ${messageOf(error)}`)
    setGlobalErrorHandler(() => {})
  })
}

function observeProcess(): void {
  const meter = metrics.getMeter('shop')
  let previous = { usage: process.cpuUsage(), atMs: performance.now() }
  meter.createObservableGauge('process.cpu.utilization', { unit: '1' }).addCallback((result) => {
    const current = { usage: process.cpuUsage(), atMs: performance.now() }
    const availableMicros = (current.atMs - previous.atMs) * 1000 * availableParallelism()
    for (const mode of CPU_MODES) {
      result.observe((current.usage[mode] - previous.usage[mode]) / availableMicros, { 'cpu.mode': mode })
    }
    previous = current
  })
  meter.createObservableCounter('process.cpu.time', { unit: 's' }).addCallback((result) => {
    for (const mode of CPU_MODES) result.observe(process.cpuUsage()[mode] / 1e6, { 'cpu.mode': mode })
  })
  meter
    .createObservableUpDownCounter('process.memory.usage', { unit: 'By' })
    .addCallback((result) => result.observe(process.memoryUsage.rss()))
}
