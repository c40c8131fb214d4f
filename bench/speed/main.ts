// Usage: npm run bench [-- PART...]. docs/figures.md gives the method.
import { mkdtempSync, rmSync } from 'node:fs'
import { loadavg, tmpdir } from 'node:os'
import { join } from 'node:path'
import { keepLocal, withLifetime } from '../../service/lifetime.js'
import { startLocalKafka } from '../../service/local/kafka.js'
import { startLocalTemporal } from '../../service/local/temporal.js'
import { measureSnapshot, measureWatch } from '../kubernetes/measure.js'
import { measureFiles } from './files.js'
import { measureFleet } from './fleet/measure.js'
import { measureLatency, measureShop } from './latency.js'
import type { Bench } from './program.js'
import { measureRanking, measureSeries } from './scale.js'
import type { Services } from './service.js'
import { measureKeyedTopic, measureLongTopic, measureMixedTopic, measureSignals } from './topics.js'

type Figures = Record<string, number | undefined>

const kafka = ({ lifetime, folder }: Bench): Promise<string> =>
  keepLocal(lifetime, 'Kafka', startLocalKafka(join(folder, 'kafka')))

const services = async (bench: Bench): Promise<Services> => ({
  broker: await kafka(bench),
  temporal: await keepLocal(bench.lifetime, 'Temporal', startLocalTemporal(join(bench.folder, 'temporal'))),
})

const PARTS: Record<string, (bench: Bench) => Promise<Figures>> = {
  collector: async (bench) => measureMixedTopic(bench, await kafka(bench)),
  decode: async (bench) => measureKeyedTopic(bench, await kafka(bench)),
  signals: async (bench) => measureSignals(bench, await kafka(bench)),
  memory: async (bench) => measureLongTopic(bench, await kafka(bench)),
  fleet: async (bench) => measureFleet(bench, await services(bench)),
  replay: measureFiles,
  series: measureSeries,
  ranking: measureRanking,
  snapshot: measureSnapshot,
  watch: async (bench) => measureWatch(bench, await services(bench)),
  latency: async (bench) => measureLatency(bench, await services(bench)),
  shop: async (bench) => measureShop(bench, await services(bench)),
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)
const unknown = chosen.find((name) => !Object.hasOwn(PARTS, name))
if (unknown !== undefined)
  throw new Error(`there is no part "${unknown}"; choose from ${Object.keys(PARTS).join(', ')}`)

const figures: Figures = {}
for (const [name, measure] of Object.entries(PARTS).filter(([part]) => chosen.includes(part))) {
  console.error(`Measuring: ${name}`)
  const found = await withLifetime((lifetime) => {
    const folder = mkdtempSync(join(tmpdir(), 'faultline-bench-'))
    lifetime.defer(() => rmSync(folder, { recursive: true }))
    return measure({ lifetime, folder })
  }, console.error)
  for (const [figure, value] of Object.entries(found)) console.error(`  ${figure}: ${value}`)
  console.error(`  (load average: ${loadavg()[0]?.toFixed(1)})`)
  Object.assign(figures, found)
}
const { summarizerMemoryAt10x, replayMemoryAt10x } = figures
const memoryAt10x = summarizerMemoryAt10x && replayMemoryAt10x && Math.max(summarizerMemoryAt10x, replayMemoryAt10x)
console.log(JSON.stringify({ ...figures, memoryAt10x }))
