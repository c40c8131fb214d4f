import type { Config } from '../../schemas/config/config.js'
import { createRoutes } from '../../streams/notify/sinks/routes.js'
import type { Finding } from './finding.js'

/** It sends nothing, which might page somebody. */
export async function* checkSinks(config: Config): AsyncGenerator<Finding> {
  for (const { name } of createRoutes(config.sinks, process.env)) {
    yield { status: 'ok', text: `${name} has its address and secrets; nothing was sent to it` }
  }
}
