import { configFile, loadConfig } from '../io/config.js'
import { findOverrides } from '../io/config-overrides.js'
import { jsonLine, plain } from '../io/terminal.js'
import { type CheckResult, collect } from '../service/doctor/check-result.js'
import { checkKafka, KAFKA_REMEDIES } from '../service/doctor/kafka.js'
import { checkModels } from '../service/doctor/model.js'
import { checkSinks } from '../service/doctor/sinks.js'
import { checkSources } from '../service/doctor/sources.js'
import { checkStore, STORE_REMEDIES } from '../service/doctor/store.js'
import { checkTemporal, TEMPORAL_REMEDIES } from '../service/doctor/temporal.js'

function print(check: string, { status, text, fix }: CheckResult): void {
  const margin = `${status === 'fail' ? 'FAIL' : status}`.padEnd(6) + check.padEnd(10)
  console.log(margin + plain(text))
  if (fix) console.log(' '.repeat(margin.length) + fix)
}

/** Runs all checks at once, and prints them in a fixed order. False if any failed. */
export async function doctor({ json = false, config: flag }: { json?: boolean; config?: string }): Promise<boolean> {
  const config = loadConfig(flag)
  const sources = [configFile(flag) ?? 'the defaults', ...findOverrides(process.env).map(({ variable }) => variable)]
  const checks: Record<string, CheckResult[] | Promise<CheckResult[]>> = {
    config: [{ status: 'ok', text: `read ${sources.join(', ')}` }],
    kafka: collect(checkKafka(config), KAFKA_REMEDIES),
    temporal: collect(checkTemporal(config), TEMPORAL_REMEDIES),
    store: collect(checkStore(config), STORE_REMEDIES),
    model: collect(checkModels(config)),
    sources: collect(checkSources(config)),
    sinks: collect(checkSinks(config)),
  }
  let healthy = true
  for (const [check, results] of Object.entries(checks)) {
    for (const result of await results) {
      if (json) console.log(jsonLine({ check, ...result }))
      else print(check, result)
      healthy &&= result.status !== 'fail'
    }
  }
  return healthy
}
