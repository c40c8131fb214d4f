// A small made-up system whose telemetry follows from its faults, for tests in which the right answer is known.

import { findRoots } from '../../activities/agents/detective.js'
import { findTypes } from '../../activities/agents/diagnoser.js'
import { findOnset } from '../../activities/agents/onset.js'
import { review } from '../../activities/agents/reviewer.js'
import { buildCaseFile } from '../../activities/evidence/case-file.js'
import { catalogueOf } from '../../activities/series.js'
import { History } from '../../analysis/history.js'
import { Observer } from '../../analysis/signals/observer.js'
import { Config } from '../../schemas/config/config.js'
import { resourceOf } from '../../schemas/resource.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Resource, TelemetryRecord } from '../../schemas/telemetry.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'

export const MINUTE = 60_000
export const minute = (n: number) => Date.UTC(2024, 2, 1) + n * MINUTE

/** "db" reports nothing: it is seen only through its caller's spans. */
const CALLS: Record<string, string[]> = {
  edge: ['search', 'orders'],
  search: ['index'],
  orders: ['billing', 'stock'],
  index: [],
  billing: ['db'],
  stock: [],
}
const SERVICES = Object.keys(CALLS)

export interface Fault {
  kind: 'cpu' | 'memory' | 'network' | 'errors' | 'slow' | 'skip' | 'down' | 'deploy' | 'warnings' | 'surge'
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
  /** Pods are replaced this often, in minutes. */
  podLife?: number
  rename?: (name: string) => string
}

function random(seed: number) {
  let state = seed * 7919 + 1
  return () => {
    state = (state * 48271) % 2147483647
    return state / 2147483647
  }
}

export function simulate({
  minutes,
  faults = [],
  seed = 1,
  signals = ['span', 'log', 'metric'],
  load = () => 30,
  podLife = Infinity,
  rename = (name) => name,
}: Scenario): TelemetryRecord[] {
  const next = random(seed)
  const jitter = (value: number) => value * Math.exp((next() + next() - 1) / 2)
  const records: TelemetryRecord[] = []
  let ids = 0

  const has = (kind: Fault['kind'], at: number, ...names: string[]) =>
    faults.some((fault) => fault.kind === kind && names.includes(fault.target) && at >= fault.from && at < fault.to)
  const podOf = (service: string, copy: number, at: number) => {
    const pod = `${service}-${copy + 2 * Math.floor(at / podLife)}`
    const node = `node-${(SERVICES.indexOf(service) + copy * 2) % 4}`
    const version = has('deploy', at, service) ? '2.0' : '1.0'
    const resource: Resource = resourceOf({
      environment: 'prod',
      service: rename(service),
      instance: rename(pod),
      node,
      version,
    })
    return { resource, has: (kind: Fault['kind']) => has(kind, at, service, pod, node) }
  }

  for (let at = 0; at < minutes; at++) {
    const served = new Map<string, { ms: number; failed: boolean }[]>()
    const serve = (
      service: string,
      traceId: string,
      parentSpanId: string,
      startUs: number,
      pod = podOf(service, Math.round(next()), at),
    ) => {
      const { resource } = pod
      const spanId = `s${ids++}`
      let nowUs = startUs + Math.round(jitter(pod.has('slow') ? 400_000 : pod.has('cpu') ? 90_000 : 6000))
      const log = (severity: number, text: string) =>
        records.push({ signal: 'log', timeUs: nowUs++, resource, severity, text, traceId, spanId })
      log(0, `INFO handling request ${ids}`)
      if (pod.has('warnings') && next() < 0.4) log(0, `connection refused by cache ${ids}, falling back`)
      let failed = pod.has('errors') && next() < 0.5
      for (const callee of failed || pod.has('skip') ? [] : (CALLS[service] ?? [])) {
        const client = { spanId: `s${ids++}`, startUs: nowUs }
        const other = podOf(callee, Math.round(next()), at)
        nowUs += Math.round(jitter(pod.has('network') || other.has('network') ? 300_000 : 2000))
        if (callee === 'db' || other.has('down')) {
          nowUs += other.has('slow') ? 400_000 : 3000
          failed = other.has('down')
        } else ({ endUs: nowUs, failed } = serve(callee, traceId, client.spanId, nowUs, other))
        records.push({
          signal: 'span',
          timeUs: nowUs,
          durationUs: nowUs - client.startUs,
          resource,
          traceId,
          spanId: client.spanId,
          parentSpanId: spanId,
          operation: 'call',
          kind: 'client',
          failed,
          peer: rename(callee),
        })
        if (failed) break
      }
      if (failed) log(0, `ERROR request ${ids} failed`)
      else if (!pod.has('skip')) log(0, 'INFO request done')
      records.push({
        signal: 'span',
        timeUs: nowUs,
        durationUs: nowUs - startUs,
        resource,
        traceId,
        spanId,
        parentSpanId,
        operation: 'handle',
        kind: 'server',
        failed,
        peer: '',
      })
      served.set(resource.instance, [
        ...(served.get(resource.instance) ?? []),
        { ms: (nowUs - startUs) / 1000, failed },
      ])
      return { endUs: nowUs, failed }
    }
    const requests = Math.round(load(at) * (has('surge', at, 'edge') ? 8 : 1))
    for (let request = 0; request < requests; request++)
      serve('edge', `t${ids++}`, '', Math.round((minute(at) + next() * 55_000) * 1000))

    for (const service of SERVICES) {
      for (const copy of [0, 1]) {
        const pod = podOf(service, copy, at)
        if (pod.has('down')) continue
        const own = served.get(pod.resource.instance) ?? []
        const gauge = (name: string, unit: string, value: number) =>
          records.push({
            signal: 'metric',
            timeUs: (minute(at) + 58_000) * 1000,
            resource: pod.resource,
            name,
            unit,
            labels: '',
            kind: 'gauge',
            value,
            observations: null,
          })
        gauge('cpu_usage', '%', pod.has('cpu') ? 99 : Math.min(100, jitter(4 + own.length * 0.8)))
        gauge('memory_working_set', 'By', pod.has('memory') ? 2e9 : 2e8 + jitter(1e7))
        gauge('request_count', '', own.length)
        if (own.length === 0) continue
        gauge('latency_avg', 'ms', own.reduce((sum, { ms }) => sum + ms, 0) / own.length)
        gauge('success_rate', '%', (100 * own.filter(({ failed }) => !failed).length) / own.length)
      }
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
