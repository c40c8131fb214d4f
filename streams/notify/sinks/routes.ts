import type { Match, Secret, SinkConfig } from '../../../schemas/config/alerts.js'
import { InputError } from '../../../schemas/errors.js'
import { alertmanagerSink } from './alertmanager.js'
import { pagerDutySink } from './pagerduty.js'
import type { Sink } from './sink.js'
import { slackSink } from './slack.js'
import { SLACK_API, slackBotSink } from './slack-bot.js'
import { webhookSink } from './webhook.js'

/** A sink, and the incidents that go to it. */
export interface Route {
  name: string
  match: Match
  sink: Sink
}

/** Errors name the key that is wrong, and never its value. */
function createSink(config: SinkConfig, variables: NodeJS.ProcessEnv): Sink {
  function reveal(key: string, secret: Secret): string {
    if (typeof secret === 'string') return secret
    const value = variables[secret.env]?.trim()
    if (!value) throw new InputError(`sink ${config.name}: ${key} is to come from ${secret.env}, which is not set`)
    return value
  }
  const url = reveal('url', config.url ?? SLACK_API)
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new InputError(`sink ${config.name}: url must be an http or https URL`)
  }
  switch (config.type) {
    case 'webhook':
      return webhookSink(url, reveal('secret', config.secret))
    case 'slack':
      return config.token && config.channel
        ? slackBotSink(url, reveal('token', config.token), config.channel)
        : slackSink(url)
    case 'pagerduty':
      return pagerDutySink(url, reveal('routingKey', config.routingKey))
    case 'alertmanager':
      return alertmanagerSink(url, config.labels)
  }
}

export function createRoutes(sinks: SinkConfig[], variables: NodeJS.ProcessEnv): Route[] {
  return sinks.map((config) => ({ name: config.name, match: config.match, sink: createSink(config, variables) }))
}
