// A shop on the simulator of test/situations, with sparse instrumentation: bare spans, plain lines and home-made gauges.

import { findRoots } from '../../activities/agents/detective.js'
import { findTypes } from '../../activities/agents/diagnoser.js'
import { findOnset } from '../../activities/agents/onset.js'
import { review } from '../../activities/agents/reviewer.js'
import { buildCaseFile } from '../../activities/evidence/case-file.js'
import { catalogueOf } from '../../activities/series.js'
import { entry, sumOf } from '../../analysis/collections.js'
import { History } from '../../analysis/history.js'
import { Observer } from '../../analysis/signals/observer.js'
import { Config } from '../../schemas/config/config.js'
import { resourceOf } from '../../schemas/resource.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { SpanRecord, TelemetryRecord } from '../../schemas/telemetry.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { lasting, MINUTE, minute, minutesAt } from '../situations/curves.js'
import { Recorder } from '../situations/recorder.js'
import { runSystem } from '../situations/system.js'

export { MINUTE, minute }

/** "db" reports nothing: it is seen only through its caller's spans. */
const CALLS = {
  edge: ['search', 'orders'],
  search: ['index'],
  orders: ['billing', 'stock'],
  index: [],
  billing: ['db'],
  stock: [],
}
const SERVICES = Object.keys(CALLS)
const PODS = SERVICES.flatMap((service, index) =>
  [0, 1].map((copy) => ({ service, instance: `${service}-${copy}`, node: `node-${(index + copy * 2) % 4}` })),
)
type Pod = (typeof PODS)[number]

/** What each kind of fault does to requests. */
const EFFECTS = {
  cpu: { delayMs: 80 },
  network: { networkMs: 300 },
  errors: { share: 0.5, status: 500 },
  slow: { delayMs: 400 },
  skip: { skipsCalls: true },
  down: { down: true },
  memory: {},
  deploy: {},
  warnings: {},
  surge: {},
}

export interface Fault {
  kind: keyof typeof EFFECTS
  /** A service, a pod or a node. */
  target: string
  from: number
  to: number
}

export interface Scenario {
  minutes: number
  faults?: Fault[]
  seed?: number
  signals?: ('span' | 'log' | 'metric')[]
  /** Requests a minute. */
  load?: (minute: number) => number
  rename?: (name: string) => string
}

type Has = (kind: Fault['kind']) => boolean

function linesOf({ timeUs, durationUs, resource, traceId, spanId, failed }: SpanRecord, has: Has, r: Recorder) {
  const request = Number.parseInt(spanId, 16)
  const line = (atUs: number, text: string) =>
    ({ signal: 'log', timeUs: atUs, resource, severity: 0, text, traceId, spanId }) as const
  const lines = [line(timeUs - durationUs + 1, `INFO handling request ${request}`)]
  if (has('warnings') && r.random() < 0.4)
    lines.push(line(timeUs - 2, `connection refused by cache ${request}, falling back`))
  if (failed || !has('skip'))
    lines.push(line(timeUs - 1, failed ? `ERROR request ${request} failed` : 'INFO request done'))
  return lines
}

/** A pod's gauges after a minute in which it served these requests. Their names are in no catalogue. */
function gaugesOf(served: SpanRecord[], has: Has, r: Recorder) {
  const mean = (value: (span: SpanRecord) => number) => sumOf(served, value) / served.length
  return [
    { name: 'cpu_usage', unit: '%', value: has('cpu') ? 99 : Math.min(100, r.jitter(4 + served.length * 0.8, 0.3)) },
    { name: 'memory_working_set', unit: 'By', value: has('memory') ? 2e9 : r.jitter(2.1e8, 0.015) },
    { name: 'request_count', unit: '', value: served.length },
    { name: 'latency_avg', unit: 'ms', value: mean(({ durationUs }) => durationUs / 1000) },
    { name: 'success_rate', unit: '%', value: mean(({ failed }) => (failed ? 0 : 100)) },
  ].filter(({ value }) => !has('down') && Number.isFinite(value))
}

export function simulate(scenario: Scenario): TelemetryRecord[] {
  const { minutes, faults = [], seed, signals = ['span', 'log', 'metric'], load = () => 30 } = scenario
  const { rename = (name) => name } = scenario
  const covers = ({ target }: Fault, pod: Pod) => Object.values(pod).includes(target)
  const stateOf = (pod: Pod, at: number) => {
    const has: Has = (kind) => faults.some((each) => each.kind === kind && covers(each, pod) && during(each)(at))
    const names = { service: rename(pod.service), instance: rename(pod.instance), node: pod.node }
    return { has, resource: resourceOf({ ...names, environment: 'prod', version: has('deploy') ? '2.0' : '1.0' }) }
  }
  const during = ({ from, to }: Fault) => lasting(to - from, from)
  const podsOf = (service: string) => PODS.filter((pod) => pod.service === service).map(({ instance }) => instance)

  const recorder = new Recorder(minutes, 1, seed)
  runSystem(recorder, {
    calls: CALLS,
    signals: ['traces'],
    load: (at) => Math.round(load(at) * (stateOf(PODS[0], at).has('surge') ? 8 : 1)),
    pods: Object.fromEntries(SERVICES.map((service) => [service, () => podsOf(service)])),
    faults: faults.flatMap((fault) => {
      const pods = PODS.filter((pod) => covers(fault, pod)).map(({ instance }) => instance)
      return (pods.length ? pods : [fault.target]).map((name) => ({
        in: name,
        when: during(fault),
        ...EFFECTS[fault.kind],
      }))
    }),
  })

  const records: TelemetryRecord[] = []
  const served = new Map<string, SpanRecord[]>()
  for (const { detail, ...sent } of recorder.records() as SpanRecord[]) {
    const pod = PODS.find(({ instance }) => instance === sent.resource.instance) as Pod
    const at = Math.floor(minutesAt(sent.timeUs / 1000))
    const { has, resource } = stateOf(pod, at)
    const operation = sent.kind === 'server' ? 'handle' : 'call'
    const span = { ...sent, resource, operation, peer: rename(sent.peer.split('.')[0]) }
    records.push(span)
    if (span.kind !== 'server') continue
    records.push(...linesOf(span, has, recorder))
    entry(served, `${pod.instance} ${at}`, () => []).push(span)
  }
  for (let at = 0; at < minutes; at++) {
    for (const pod of PODS) {
      const { has, resource } = stateOf(pod, at)
      const point = { timeUs: (minute(at) + 58_000) * 1000, resource, labels: '', observations: null }
      for (const gauge of gaugesOf(served.get(`${pod.instance} ${at}`) ?? [], has, recorder))
        records.push({ signal: 'metric', kind: 'gauge', ...point, ...gauge })
    }
  }
  return records.filter((record) => (signals as string[]).includes(record.signal))
}

export const defaults = Config.parse({})

export function summarize(records: TelemetryRecord[], windowMs = MINUTE): WindowSummary[] {
  const summarizer = new Summarizer({ windowMs, limits: defaults.limits })
  for (const record of records) summarizer.add(record)
  return summarizer.closeThrough(Infinity)
}

export function telemetryOf(windows: WindowSummary[], config = defaults) {
  const observer = new Observer(catalogueOf(config))
  const history = History.of(windows.map((window) => observer.observe(window)))
  return { history, knownGood: new History(), directory: observer.directory }
}

export function explain(windows: WindowSummary[], fromMinute: number, config = defaults) {
  const scope = { environment: 'prod', fromMs: minute(fromMinute), toMs: windows.at(-1)?.endMs ?? 0 }
  const caseFile = buildCaseFile(scope, telemetryOf(windows, config))
  return review(caseFile, { onset: findOnset(caseFile), type: findTypes(caseFile), root: findRoots(caseFile) })
}
