import type { Config } from '../../schemas/config/config.js'
import { createRoutes } from '../../streams/notify/sinks/routes.js'
import type { CheckResult } from './check-result.js'

/** It sends nothing, which might page somebody. */
export async function* checkSinks(config: Config): AsyncGenerator<CheckResult> {
  for (const { name, match, sink } of createRoutes(config.sinks, process.env)) {
    yield { status: 'ok', text: `${name} has its address and secrets; nothing was sent to it` }
    if (sink.pages && (match.minSeverity ?? 'minor') === 'minor') {
      const text = `${name} may page for minor incidents, which do users no harm`
      yield { status: 'warn', text, fix: 'Give it match: { minSeverity: major }.' }
    }
  }
}
