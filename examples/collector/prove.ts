// The shop exports to a real Collector, which writes to Kafka once for each codec. A `faultline run` reads each copy.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { keepLocal, type Lifetime, withLifetime } from '../../service/lifetime.js'
import { startLocalKafka } from '../../service/local/kafka.js'
import { freePort, LOOPBACK } from '../../service/local/service.js'
import { startLocalTemporal } from '../../service/local/temporal.js'
import { startShop } from '../shop/shop.js'
import { CODECS, type Codec, codecsIn, collectorConfig, topicsOf } from './setup.js'

const BASELINE_MS = 90_000
const PATIENCE_MS = 240_000
const folder = mkdtempSync(join(tmpdir(), 'faultline-proof-'))

function start(lifetime: Lifetime, name: string, command: string[], config: object): void {
  const home = join(folder, name)
  mkdirSync(home)
  writeFileSync(join(home, 'config.yaml'), JSON.stringify(config))
  const [program = '', ...args] = [...command, '--config', join(home, 'config.yaml')]
  const log = openSync(join(home, 'log'), 'w')
  const child = spawn(program, args, { stdio: ['ignore', log, log], env: { ...process.env, FAULTLINE_HOME: home } })
  const exited = once(child, 'exit')
  lifetime.dependOn(exited.then(() => Promise.reject(new Error(`${name} ended: ${readFileSync(join(home, 'log'))}`))))
  lifetime.defer(async () => void (child.kill() && (await exited)))
}

async function until<Found>(lifetime: Lifetime, what: string, find: () => Promise<Found>): Promise<NonNullable<Found>> {
  for (const deadlineMs = Date.now() + PATIENCE_MS; Date.now() < deadlineMs; await lifetime.during(sleep(500))) {
    const found = await find().catch(() => undefined)
    if (found) return found
  }
  throw new Error(`gave up waiting for ${what}; the logs are in ${folder}`)
}

async function startFaultline(lifetime: Lifetime, codec: Codec, broker: string, address: string) {
  const port = await freePort()
  const config = {
    kafka: { brokers: [broker], prefix: codec, topics: topicsOf(codec) },
    temporal: { address, taskQueue: codec },
  }
  start(lifetime, codec, [process.execPath, 'dist/cli/main.js', 'run', '--window=10s', `--port=${port}`], config)
  const get = (path: string): Promise<Response> => fetch(`http://${LOOPBACK}:${port}${path}`)
  await until(lifetime, `the Faultline for ${codec}`, async () => (await get('/readyz')).ok)
  return { codec, incidents: async () => (await (await get('/api/incidents')).json()) as Diagnosis[] }
}

async function prove(lifetime: Lifetime): Promise<void> {
  const collector = execFileSync('examples/collector/build.sh', { stdio: ['ignore', 'pipe', 'inherit'] })
  const [broker, temporal] = await Promise.all([
    keepLocal(lifetime, 'Kafka', startLocalKafka(join(folder, 'kafka'))),
    keepLocal(lifetime, 'Temporal', startLocalTemporal(join(folder, 'temporal'))),
  ])
  const services = []
  for (const codec of CODECS) services.push(await startFaultline(lifetime, codec, broker, temporal))
  const receiver = `${LOOPBACK}:${await freePort()}`
  start(lifetime, 'collector', [String(collector).trim()], collectorConfig(receiver, broker))
  await until(lifetime, 'the Collector', () => fetch(`http://${receiver}`))
  const shop = await startShop({ otlpEndpoint: `http://${receiver}` })
  lifetime.defer(shop.stop)
  console.error(`The shop is running. Payments will begin to fail in ${BASELINE_MS / 1000} s.`)
  await lifetime.during(sleep(BASELINE_MS))
  await shop.setFault('payments', 'errors')
  const faultAtMs = Date.now()
  const isRight = ({ status, causes: [first] }: Diagnosis): boolean =>
    status === 'diagnosed' && first?.service === 'payments' && first.family === 'code'
  await Promise.all(
    services.map(async ({ codec, incidents }) => {
      const { summary } = await until(lifetime, `a diagnosis from ${codec}`, async () =>
        (await incidents()).find(isRight),
      )
      const seconds = Math.round((Date.now() - faultAtMs) / 1000)
      const batches = codecsIn(join(folder, 'kafka'), topicsOf(codec).traces)
      if (!batches[codec]) throw new Error(`the Collector wrote no batch in ${codec}`)
      const otherIncidents = (await incidents()).length - 1
      console.log(JSON.stringify({ codec, batches, seconds, otherIncidents, summary }))
    }),
  )
}

await withLifetime(prove, console.error)
rmSync(folder, { recursive: true })
