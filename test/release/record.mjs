// Made the fixtures here, by running a built checkout of release 0.1.0. They are never made again with a later build.
// node test/release/record.mjs RELEASE_FOLDER EMPTY_POSTGRES_URL
import assert from 'node:assert'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { Command } from 'commander'
import { z } from 'zod'
import { callRoutes, commandLines, countsByService, ENVIRONMENT } from './observe.mjs'

const [release, postgresUrl] = [resolve(process.argv[2]), process.argv[3]]
/** In the middle of a window, while the sample's second fault is going on. */
const STOP_MS = Date.parse('2026-12-25T10:19:55Z')
const scratch = mkdtempSync(join(tmpdir(), 'faultline-release-'))
const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url))
const load = (path) => import(join(release, 'dist', path))
const save = (name, data) => writeFileSync(fixture(name), name.endsWith('.gz') ? gzipSync(data, { level: 9 }) : data)
const saveJson = (name, value) => save(name, `${JSON.stringify(value, null, 1)}\n`)
const { Config } = await load('schemas/config/config.js')

async function until(check) {
  for (let attempt = 0; attempt < 600; attempt++, await sleep(250)) {
    const result = await check().catch(() => undefined)
    if (result) return result
  }
  throw new Error(`timed out: ${check}`)
}

function keysOf({ properties = {}, items, anyOf = [], oneOf = [] }, path = '') {
  const own = Object.entries(properties).flatMap(([key, inner]) => [
    `${path}.${key}`,
    ...keysOf(inner, `${path}.${key}`),
  ])
  return [...own, ...[items ?? [], anyOf, oneOf].flat().flatMap((inner) => keysOf(inner, path))]
}

async function recordFiles() {
  const config = (await load('cli/config.js')).loadConfig(fixture('config.yaml'))
  const step = (values, key) => values.flat().flatMap((value) => value[key] ?? [])
  const isUnset = (path) => path.split('.').slice(1).reduce(step, [config]).length === 0
  // Secrets may be text or { env }, and only some are set each way.
  const keys = keysOf(z.toJSONSchema(Config, { io: 'input' })).filter((key) => !key.endsWith('.env'))
  assert.deepEqual(keys.filter(isUnset), [])
  saveJson('config.json', config)

  const program = new Command('faultline')
  for (const file of readdirSync(join(release, 'dist/cli/commands')).filter((name) => name.endsWith('.js'))) {
    ;(await load(`cli/commands/${file}`)).register(program)
  }
  save('commands.txt', `${commandLines(program).join('\n')}\n`)
  for (const name of ['Diagnosis.v1.avsc', 'EnrichedAlert.v1.avsc']) {
    copyFileSync(join(release, 'schemas/avro', name), fixture(name))
  }

  const registry = new (await load('cli/training/registry.js')).Registry(join(scratch, 'adapters'))
  const figures = (accuracy) => ({ reward: 5 * accuracy, accuracy, reasoning: 2.5, rankedAccuracy: accuracy })
  const trained = {
    expert: 'detective',
    base: 'example/base',
    trainedAt: '2026-12-25T12:00:00.000Z',
    steps: 8,
    seed: 1,
  }
  const compared = {
    incidents: { trainedOn: 40, heldOut: 10 },
    rival: 'base',
    before: figures(0.5),
    after: figures(0.75),
  }
  for (const status of ['promoted', 'refused', 'promoted']) {
    registry.add(
      { ...trained, ...compared, judge: 'rules', status, reason: 'An example.' },
      mkdtempSync(join(scratch, 'a')),
    )
  }
  registry.rollBack('detective')
  copyFileSync(join(registry.folder, 'registry.json'), fixture('registry.json'))
}

/** The messages that a restart still needs, and where each group stands. */
async function recordTopics(kafka, prefix) {
  const { readTopic } = await load('streams/kafka/read-topic.js')
  const readers = { traces: 'router', metrics: 'router', logs: 'router', records: 'summarizer', summaries: 'sentinel' }
  const [topics, checkpoints] = [{}, {}]
  for (const name of [...Object.keys(readers), 'diagnoses', 'alerts', 'enriched-alerts']) {
    const topic = `${prefix}.${name}`
    const group = `${prefix}.${readers[name] ?? 'enricher'}`
    const positions = await kafka.positions(group, topic)
    if (name !== 'enriched-alerts') checkpoints[group] = [...(checkpoints[group] ?? []), ...positions]
    const messages = await readTopic(kafka, topic, `${topic}.reader`)
    topics[topic] = positions
      .sort((a, b) => a.partition - b.partition)
      .map(({ partition, offset }) => {
        const firstOffset = readers[name] ? offset - (name === 'summaries' ? 4 : 0) : 0
        const kept = messages.filter((message) => message.partition === partition && message.offset >= firstOffset)
        return {
          firstOffset,
          messages: kept.map(({ headers, value }) => ({ headers, value: value.toString('base64') })),
        }
      })
  }
  saveJson('topics.json.gz', topics)
  saveJson('checkpoints.json', checkpoints)
}

async function recordRun(name, location, prefix, { broker, temporal, hookUrl }) {
  const home = mkdtempSync(join(scratch, name))
  const topics = { traces: `${prefix}.traces`, metrics: `${prefix}.metrics`, logs: `${prefix}.logs` }
  const settings = {
    window: '10s',
    kafka: { brokers: [broker], prefix, topics, partitions: 2, lateness: '0s', idleTimeout: '1h' },
    temporal: { address: temporal, taskQueue: prefix },
    store: { location },
    console: { url: 'http://faultline.example' },
    alerts: { wait: '0s', investigate: false },
    sinks: [{ name: 'hook', type: 'webhook', url: hookUrl, secret: 'example' }],
  }
  writeFileSync(join(home, 'config.yaml'), JSON.stringify(settings))
  const config = Config.parse(settings)
  const [main, env] = [join(release, 'dist/cli/main.js'), { ...process.env, FAULTLINE_HOME: home }]
  const faultline = (...args) => String(execFileSync(process.execPath, [main, ...args], { env }))
  const port = await (await load('cli/local/service.js')).freePort()
  const url = `http://127.0.0.1:${port}`
  const get = async (route) => (await fetch(url + route)).json()
  const post = (route, body) =>
    fetch(url + route, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) })

  faultline('sop', 'add', fixture('sop.yaml'))
  const service = spawn(process.execPath, [main, 'run', '--port', port], { env, stdio: 'inherit' })
  process.on('exit', () => service.kill())
  await until(async () => (await get('/readyz')).ready)
  const kafka = await (await load('streams/kafka/connection.js')).KafkaConnection.open(config.kafka)
  const sender = await (await load('streams/pipeline/sender.js')).otlpSender(kafka, { otlp: topics })
  const records = []
  await (await load('cli/offline/recording.js')).withRecording(
    [join(release, 'examples/sample/telemetry')],
    config,
    async (recording) => {
      for await (const batch of recording.batches()) records.push(...batch)
    },
  )
  for (let toMs = STOP_MS - 600_000; toMs <= STOP_MS; toMs += 5000) {
    const slice = records.filter(({ timeUs }) => timeUs >= (toMs - 5000) * 1000 && timeUs < toMs * 1000)
    if (slice.length > 0) await sender.send(slice).then(() => sender.mark(toMs))
    // At a live pace, or the summarizers would need most of the recording again after a restart.
    if (toMs > STOP_MS - 40_000) await sleep(1000)
  }
  const [open, resolved] = await until(async () => {
    const found = await get('/api/incidents')
    return found.length === 2 && found[1].resolvedAt && found
  })
  assert(!open.resolvedAt)
  const alert = (alertname, service, startsAt) => ({
    labels: { alertname, service },
    annotations: { summary: 'é<b>' },
    startsAt,
  })
  await post('/api/alerts', {
    alerts: [alert('Slow', 'catalog', open.detectedAt), alert('DiskFull', 'reports', open.detectedAt)],
  })
  await post('/api/silences', {
    environment: ENVIRONMENT,
    component: 'mailer',
    duration: '30d',
    reason: 'Being replaced.',
  })
  await post(`/api/incidents/${resolved.incidentId}/feedback`, { judgement: 'confirmed', note: 'Rolled back.' })
  await until(async () => (await get(`/api/incidents/${resolved.incidentId}/feedback`)).reflected)
  await until(async () => (await get('/api/alerts')).length === 2)
  if (name === 'postgres') saveJson('routes.json', await callRoutes(url, resolved.incidentId))
  await sleep(8000)
  service.kill()
  await once(service, 'exit')

  const store = await (await load('store/store.js')).openStore(location)
  const windows = await store.windows.between(ENVIRONMENT, 0, STOP_MS)
  const nowMs = Date.now()
  saveJson(`${name}.json.gz`, {
    nowMs,
    windowEndsMs: windows.map(({ endMs }) => endMs),
    counts: countsByService(windows),
    incidents: await store.incidents.all(),
    diagnoses: [await store.diagnoses.history(resolved.incidentId), await store.diagnoses.history(open.incidentId)],
    feedback: await store.knowledge.feedback(resolved.incidentId),
    experience: JSON.parse(faultline('knowledge', 'export')),
    sop: faultline('sop', 'show', 'catalog-busy'),
    alerts: await store.alerts.enriched(10),
    silences: await store.silences.active(nowMs),
    notification: await store.deliveries.last('hook', open.incidentId),
  })
  await store.close()
  if (name === 'postgres') {
    const dump = execFileSync('pg_dump', ['--inserts', '--no-owner', '--no-privileges', location], {
      maxBuffer: 2 ** 28,
    })
    save('postgres.sql.gz', dump)
  } else {
    save('experience.json', faultline('knowledge', 'export'))
    save('sqlite.db.gz', readFileSync(location))
    await recordTopics(kafka, prefix)
  }
  await kafka.close()
}

await recordFiles()
const broker = await (await load('cli/local/kafka.js')).startLocalKafka(join(scratch, 'kafka'))
const temporal = await (await load('cli/local/temporal.js')).startLocalTemporal(join(scratch, 'temporal'))
const hook = createServer((request, response) => request.resume().on('end', () => response.end())).listen(
  0,
  '127.0.0.1',
)
await once(hook, 'listening')
try {
  const servers = {
    broker: broker.address,
    temporal: temporal.address,
    hookUrl: `http://127.0.0.1:${hook.address().port}`,
  }
  await recordRun('sqlite', join(scratch, 'faultline.db'), 'release', servers)
  await recordRun('postgres', postgresUrl, 'other', servers)
} catch (error) {
  console.error(error)
  process.exitCode = 1
}
await Promise.all([broker.stop(), temporal.stop()])
rmSync(scratch, { recursive: true })
process.exit()
