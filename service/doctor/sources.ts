import { liveSources } from '../../importers/sources/live.js'
import { counted } from '../../io/terminal.js'
import type { Config } from '../../schemas/config/config.js'
import { EnvironmentError } from '../../schemas/errors.js'
import { HOUR_MS } from '../../schemas/series-query.js'
import type { CheckResult } from './check-result.js'

/** A source that fails is only a warning, since `run` works without it. */
export async function* checkSources(config: Config): AsyncGenerator<CheckResult> {
  const toMs = Date.now()
  for (const source of liveSources(config)) {
    try {
      const { noun, names } = await source.contents({ fromMs: toMs - HOUR_MS, toMs })
      const text = `${source.title} has ${counted(names.length, noun)}`
      yield names.length > 0
        ? { status: 'ok', text }
        : { status: 'warn', text, fix: 'Check its tenant and its labels.' }
    } catch (error) {
      if (!(error instanceof EnvironmentError)) throw error
      yield { status: 'warn', text: error.message }
    }
  }
}
