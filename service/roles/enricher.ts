import type { FastifyPluginAsync } from 'fastify'
import { redactor } from '../../analysis/redaction/redact.js'
import { alertRoutes } from '../../console/alerts.js'
import type { Alert } from '../../schemas/alert.js'
import { Enricher } from '../../streams/enricher/enricher.js'
import { enricherStage } from '../../streams/enricher/enricher-stage.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import { OutboxSender } from '../../streams/notify/outbox-sender.js'
import { createRoutes } from '../../streams/notify/sinks/routes.js'
import { alertNames, alertTopicSpecs, enrichedAlertFormat } from '../../streams/pipeline/public-topics.js'
import { LOOPBACK } from '../local/service.js'
import { countNotification } from '../metrics.js'
import { confirmedInTime } from '../probes.js'
import type { Role, RoleContext } from './context.js'
import { startConsumer } from './roles.js'

/** Where this process serves the console of a pipeline. With `--port 0` that is known only once it listens. */
const consoleOrigins = new WeakMap<RoleContext['pipeline'], string>()

/** The console's routes for alerts. They only write to Kafka and read the store, so the enricher may run elsewhere. */
export function alertsPlugin({
  pipeline,
  kafka,
  store,
}: Pick<RoleContext, 'pipeline' | 'kafka' | 'store'>): FastifyPluginAsync {
  const to = { topic: alertNames(pipeline.config.kafka.prefix).alerts, partition: 0 }
  const accept = (alerts: Alert[]): Promise<void> =>
    confirmedInTime(kafka.write(alerts.map((alert) => ({ ...to, value: Buffer.from(JSON.stringify(alert)) }))))
  return async (server) => {
    await kafka.ensureTopics(alertTopicSpecs(pipeline.config))
    server.addHook('onListen', async () => void consoleOrigins.set(pipeline, server.listeningOrigin))
    await server.register(alertRoutes(store, accept))
  }
}

/** Enriches alerts and notifies the sinks. No replay starts it. Without console.url, links lead to `port` on loopback. */
export function enricherRole(port: number): Role {
  return async (context) => {
    const { lifetime, pipeline, kafka, temporal, store, log } = context
    const { config, windowMs } = pipeline
    const routes = createRoutes(config.sinks, process.env)
    const names = alertNames(config.kafka.prefix)
    await kafka.ensureTopics(alertTopicSpecs(config))
    const { investigationsOn } = await import('../temporal/client.js')
    const investigations = investigationsOn(temporal)
    lifetime.defer(investigations.close)
    const sender = await otlpSender(kafka, pipeline)
    const redact = redactor(config)
    const consoleUrl = (): string =>
      config.console.url ??
      consoleOrigins.get(pipeline) ??
      `${config.console.tls ? 'https' : 'http'}://${LOOPBACK}:${port}`
    const linkTo = (id: string): string => new URL(`/incidents/${encodeURIComponent(id)}`, consoleUrl()).href
    const shared = { store, log, linkTo, now: Date.now }
    const enricher = new Enricher({
      ...shared,
      config,
      windowMs,
      investigate: investigations.investigate,
      sendEvidence: (records) => sender.send(records.map(redact)),
      publish: (alerts) =>
        kafka.write(alerts.map((alert) => enrichedAlertFormat.write(names.enrichedAlerts, alert, config.publish))),
    })
    for (const route of routes)
      lifetime.defer(new OutboxSender({ ...shared, route, onDelivered: countNotification }).start())
    const topics = [...new Set([pipeline.topics.diagnoses, names.alerts, ...config.alerts.topics])]
    startConsumer(context, 'enricher', topics, async (assignment) =>
      enricherStage({ ...shared, pipeline, enricher, routes }, assignment),
    )
  }
}
