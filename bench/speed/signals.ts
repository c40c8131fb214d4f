// Made-up logs and metrics of 2,000 pods, in batches of many pods each, as a Collector sends them.
import { sumOf } from '../../analysis/collections.js'
import { writeRequest } from './otlp-proto.js'
import { LAP_MS, type Message, type Workload } from './workload.js'

const SERVICES = 300
const PODS = 2000
const LINES_PER_SECOND = 2000
const LINES_PER_BATCH = 1000
const LINES_PER_POD = 10
const SCRAPE_MS = 30_000
const PODS_PER_BATCH = 40
const SERIES_PER_POD = 25
const BOUNDS = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10]
const SCOPE = { name: 'instrumentation', version: '1.0.0' }

let state = 1
/** A whole number under `limit`, the same in every run. */
function random(limit: number): number {
  state = (Math.imul(state, 1_103_515_245) + 12_345) >>> 0
  return Math.floor((state / 2 ** 32) * limit)
}

const randomId = (length: number): Buffer => Buffer.from(Array.from({ length }, () => random(256)))

const attributesOf = (values: Record<string, string | number>): object[] =>
  Object.entries(values).map(([key, value]) => ({
    key,
    value: typeof value === 'string' ? { text: value } : { integer: value },
  }))

function nanoseconds(timeMs: number): object {
  const ns = BigInt(Math.floor(timeMs * 1000)) * 1000n
  return { low: Number(ns & 0xffffffffn), high: Number(ns >> 32n), unsigned: true }
}

const RESOURCES = Array.from({ length: PODS }, (_, pod) => ({
  attributes: attributesOf({
    'service.name': `service-${pod % SERVICES}`,
    'service.version': '1.4.2',
    'deployment.environment.name': 'production',
    'k8s.namespace.name': `team-${pod % 20}`,
    'k8s.deployment.name': `service-${pod % SERVICES}`,
    'k8s.pod.name': `service-${pod % SERVICES}-5d8f7c9b6d-${randomId(3).toString('hex').slice(1)}`,
    'k8s.pod.uid': randomId(16).toString('hex'),
    'k8s.node.name': `node-${pod % 100}`,
    'telemetry.sdk.language': 'java',
  }),
}))

/** Each has values that never repeat. The last two state no severity, as lines read from a file do not. */
const LINES: ((time: string) => string)[] = [
  () => `Handled GET /api/orders/${random(1e6)} in ${random(900)} ms`,
  () => `Reserved ${random(9)} items for cart ${randomId(8).toString('hex')}`,
  () => `Cache miss for product ${random(1e5)}, loading it from the database`,
  () => `Published order.created to partition ${random(12)} at offset ${random(1e9)}`,
  (time) => `{"level":"info","ts":"${time}","msg":"request completed","status":200,"duration_ms":${random(900)}}`,
  (time) => `10.2.${random(256)}.${random(256)} - - [${time}] "POST /checkout HTTP/1.1" 200 ${random(9000)}`,
]
const STATED_LINES = 4

function lineAt(timeMs: number): object {
  const kind = random(LINES.length)
  const time = nanoseconds(timeMs)
  const line = { time, observed: time, body: { text: LINES[kind]?.(new Date(timeMs).toISOString()) } }
  if (kind >= STATED_LINES)
    return { ...line, attributes: attributesOf({ 'log.iostream': 'stdout', 'log.file.name': '0.log' }) }
  const attributes = attributesOf({
    'thread.name': `worker-${random(50)}`,
    'code.function.name': 'handle',
    'code.line.number': 40 + kind,
  })
  return {
    ...line,
    severity: 9,
    severityText: 'INFO',
    attributes,
    traceId: randomId(16),
    spanId: randomId(8),
    flags: 1,
  }
}

function* lines(laps: number, fromMs: number): Generator<Message> {
  const batchMs = (1000 * LINES_PER_BATCH) / LINES_PER_SECOND
  for (let startMs = fromMs; startMs < fromMs + laps * LAP_MS; startMs += batchMs) {
    const resources = Array.from({ length: LINES_PER_BATCH / LINES_PER_POD }, () => {
      const logs = Array.from({ length: LINES_PER_POD }, (_, line) =>
        lineAt(startMs + (line * batchMs) / LINES_PER_POD),
      )
      return { resource: RESOURCES[random(PODS)], scopes: [{ scope: SCOPE, logs }] }
    })
    yield { value: writeRequest('logs', resources), timeMs: startMs + batchMs }
  }
}

/** Ten gauges, ten counters and five histograms. */
function metricsAt(scrape: number, timeMs: number, fromMs: number): object[] {
  const times = { start: nanoseconds(fromMs), time: nanoseconds(timeMs) }
  const total = (): number => scrape * 100 + random(100)
  const points = (count: number, point: (index: number) => object): object[] =>
    Array.from({ length: count }, (_, index) => ({ ...times, ...point(index) }))
  const route = (index: number): object[] =>
    attributesOf({
      'http.request.method': 'GET',
      'http.route': `/api/v1/things/${index}/{id}`,
      'http.response.status_code': 200,
    })
  const pool = (index: number): object => ({
    real: random(1e9),
    attributes: attributesOf({ 'jvm.memory.type': 'heap', 'jvm.memory.pool.name': `pool ${index}` }),
  })
  const histogram = (index: number): object => {
    const counts = [...BOUNDS, 0].map((_, bucket) => (bucket >= 2 && bucket < 7 ? total() : 0))
    return { attributes: route(index), counts, bounds: BOUNDS, count: sumOf(counts, Number), sum: total() / 3 }
  }
  const counter = (index: number): object => ({ real: total(), attributes: route(index) })
  return [
    ...['used', 'committed'].map((name) => ({
      name: `jvm.memory.${name}`,
      unit: 'By',
      gauge: { points: points(5, pool) },
    })),
    ...['requests', 'retries'].map((name) => ({
      name: `app.${name}`,
      unit: '1',
      sum: { points: points(5, counter), temporality: 2, monotonic: true },
    })),
    { name: 'http.server.request.duration', unit: 's', histogram: { points: points(5, histogram), temporality: 2 } },
  ]
}

function* scrapes(laps: number, fromMs: number): Generator<Message> {
  for (let scrape = 0; scrape < (laps * LAP_MS) / SCRAPE_MS; scrape++) {
    for (let first = 0; first < PODS; first += PODS_PER_BATCH) {
      const timeMs = fromMs + (scrape + first / PODS) * SCRAPE_MS
      const resources = RESOURCES.slice(first, first + PODS_PER_BATCH).map((resource) => ({
        resource,
        scopes: [{ scope: SCOPE, metrics: metricsAt(scrape, timeMs, fromMs) }],
      }))
      yield { value: writeRequest('metrics', resources), timeMs: Math.ceil(timeMs) }
    }
  }
}

const LINES_PER_LAP = (LAP_MS / 1000) * LINES_PER_SECOND
const POINTS_PER_LAP = (LAP_MS / SCRAPE_MS) * PODS * SERIES_PER_POD

export const LOGS: Workload = {
  signal: 'logs',
  messages: lines,
  recordsPerLap: LINES_PER_LAP,
  count: ({ logs }) => sumOf(logs, ({ count }) => count),
  countedPerLap: LINES_PER_LAP,
}

export const POINTS: Workload = {
  signal: 'metrics',
  messages: scrapes,
  recordsPerLap: POINTS_PER_LAP,
  count: ({ metrics }) => sumOf(metrics, ({ points }) => points),
  countedPerLap: POINTS_PER_LAP,
}
