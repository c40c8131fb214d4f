// A taxi service, whose telemetry follows from its faults:
//   gateway → trips → drivers → drivers-db
//                   → fares → api.tolls.example
// Nobody calls `digest`, a batch worker.

import { type Curve, MINUTE, type Period, since } from './curves.js'
import { cadvisor, nodeOf, podsOf, sdk, target } from './labels.js'
import type { Attributes, Recorder } from './recorder.js'

export const TOLLS = 'api.tolls.example'

const CALLS = { gateway: ['trips'], trips: ['drivers', 'fares'], drivers: ['drivers-db'], fares: [TOLLS], digest: [] }

/** They send nothing, and are seen only in their callers' spans. Any other such server speaks HTTP. */
const DATA_STORES: Record<string, { name: string; ms: number; attributes: Attributes }> = {
  'drivers-db': {
    name: 'SELECT shifts',
    ms: 5,
    attributes: { 'db.system.name': 'postgresql', 'db.query.text': 'SELECT * FROM shifts WHERE zone = 7' },
  },
  'trips-db': { name: 'INSERT trips', ms: 5, attributes: { 'db.system.name': 'postgresql' } },
  'fares-db': { name: 'SELECT tariffs', ms: 5, attributes: { 'db.system.name': 'postgresql' } },
  sessions: { name: 'SET', ms: 1, attributes: { 'db.system': 'redis' } },
}

export interface Fault {
  /** A service, a server, a pod or a node. */
  in: string
  /** By default, from the onset to the end. */
  when?: Period
  /** The share of its requests that are affected; by default all. */
  share?: number
  delayMs?: number | Curve
  /** Added on the way to it and from it. */
  networkMs?: number
  /** It answers without calling anybody. */
  skipsCalls?: boolean
  /** The exception that its requests fail with. */
  error?: string
  /** The HTTP status that it answers with. */
  status?: number
  /** Requests never reach it, and its callers see this exception. */
  unreachable?: string
  /** It has stopped: it refuses connections and has no metrics. */
  down?: boolean
  /** It works, but its spans are lost. */
  untraced?: boolean
  clockAheadMs?: number
  cores?: number | Curve
  memoryBytes?: number | Curve
}

export interface System {
  faults?: Fault[]
  /** `usage` is cAdvisor's CPU and memory, and `counters` are each pod's http_requests_total. */
  signals?: ('traces' | 'logs' | 'usage' | 'counters')[]
  /** Requests a minute. They go to the first service of `calls`. */
  load?: number | Curve
  calls?: Record<string, string[]>
  /** The pods of some services over time. Any other has two. */
  pods?: Record<string, (at: number) => string[]>
  /** How often each service tries a call before it gives up. */
  tries?: Record<string, number>
  /** The share of the traces that is kept. */
  sampling?(at: number, failed: boolean): number
  sender?(service: string, pod: string): Attributes
}

interface Answer {
  end: number
  status?: number
  error?: string
}

const valueAt = (curve: number | Curve | undefined, at: number) => (typeof curve === 'function' ? curve(at) : curve)
const hasFailed = ({ status }: Answer) => status === undefined || status >= 500

export function runSystem(recorder: Recorder, system: System) {
  const { faults = [], signals = ['traces', 'logs', 'usage'], load = 15, sender = sdk } = system
  const calls: Record<string, string[]> = system.calls ?? CALLS
  const podsAt = (service: string, at: number) => system.pods?.[service]?.(at) ?? podsOf(service, 2)
  const senders = new Map<string, Attributes>()
  /** By pod, status and scrape. */
  const served = new Map<string, number>()
  const scrapeOf = (at: number) => Math.floor(at / recorder.step)
  let trace = { id: '', spans: [] as Parameters<Recorder['span']>[] }

  function faultOf(service: string, pod: string, at: number): Partial<Fault> {
    const active = faults.filter(
      ({ in: where, when = since(), share }) =>
        (where === service || where === pod || (pod && where === nodeOf(pod))) &&
        when(at) &&
        (share === undefined || recorder.random() < share),
    )
    return Object.assign({}, ...active)
  }

  function serve(service: string, pod: string, fault: Partial<Fault>, start: number, parentSpanId: string): Answer {
    const spanId = recorder.id()
    const from = senders.get(pod) ?? sender(service, pod)
    senders.set(pod, from)
    const record = (span: Omit<Parameters<Recorder['span']>[1], 'ms'>, end: number) => {
      const at = span.at + (fault.clockAheadMs ?? 0) / MINUTE
      if (!fault.untraced) trace.spans.push([from, { ...span, traceId: trace.id, at, ms: (end - span.at) * MINUTE }])
    }

    const answer = work(12, fault, start)
    for (const callee of fault.skipsCalls ? [] : calls[service]) {
      let reply: Answer = answer
      for (let tries = system.tries?.[service] ?? 1; answer.status === 200 && tries > 0; tries--) {
        const id = recorder.id()
        reply = call(callee, answer.end + (fault.networkMs ?? 0) / MINUTE, id)
        const { name = 'POST', attributes: known } = DATA_STORES[callee] ?? {}
        const attributes = {
          'server.address': callee in calls ? `${callee}.taxi.svc.cluster.local` : callee,
          ...(!known && reply.status && { 'http.response.status_code': reply.status }),
          ...known,
        }
        const error = reply.status !== 200 && (reply.error ?? true)
        record({ name, kind: 'client', at: answer.end, spanId: id, parentSpanId: spanId, attributes, error }, reply.end)
        answer.end = reply.end
        if (!hasFailed(reply)) break
      }
      if (answer.status !== 200 || reply.status === 200) continue
      answer.status = hasFailed(reply) ? 500 : reply.status
      if (hasFailed(reply)) answer.error = reply.error ?? `${callee} answered with status ${reply.status}`
    }

    const { end, status = 500, error } = answer
    const attributes = { 'http.response.status_code': status }
    const span = { name: `POST /${service}`, kind: 'server', at: start, spanId, parentSpanId, attributes } as const
    record({ ...span, error: hasFailed(answer) && (error ?? true) }, end)
    const key = `${pod} ${status} ${scrapeOf(end)}`
    served.set(key, (served.get(key) ?? 0) + 1)
    if (signals.includes('logs') && error) recorder.log(from, end, 'ERROR', error)
    else if (signals.includes('logs') && recorder.random() < 0.2) recorder.log(from, end, 'INFO', 'request served')
    // The exception stays on this side of the wire.
    return { end, status }
  }

  function work(usualMs: number, { delayMs, error, status }: Partial<Fault>, start: number): Answer {
    const ms = recorder.jitter(usualMs + (valueAt(delayMs, start) ?? 0), 0.3)
    return { end: start + ms / MINUTE, status: status ?? (error ? 500 : 200), error }
  }

  function call(callee: string, start: number, spanId: string): Answer {
    const pod = callee in calls ? recorder.pick(podsAt(callee, start)) : ''
    const fault = faultOf(callee, pod, start)
    const error = fault.down ? `ConnectionError: connect ECONNREFUSED ${callee}:8080` : fault.unreachable
    if (error) return { end: work(1, fault, start).end, error }
    if (!pod) return work(DATA_STORES[callee]?.ms ?? 20, fault, start)
    const wire = recorder.jitter(0.5 + (fault.networkMs ?? 0) / 2, 0.3) / MINUTE
    const answer = serve(callee, pod, fault, start + wire, spanId)
    return { ...answer, end: answer.end + wire }
  }

  const [entry] = Object.keys(calls)
  for (const at of signals.some((signal) => signal !== 'usage') ? recorder.moments(load) : []) {
    trace = { id: recorder.id(), spans: [] }
    const answer = call(entry, at, '')
    const isKept = signals.includes('traces') && recorder.random() < (system.sampling?.(at, hasFailed(answer)) ?? 1)
    for (const span of isKept ? trace.spans : []) recorder.span(...span)
  }

  for (const service of Object.keys(calls)) {
    const minutes = Array.from({ length: scrapeOf(recorder.minutes) }, (_, index) => index * recorder.step + 0.95)
    for (const pod of new Set(minutes.flatMap((at) => podsAt(service, at)))) {
      const whileUp = (value: (fault: Partial<Fault>, at: number) => number): Curve => {
        return (at) => {
          const fault = faultOf(service, pod, at)
          return fault.down || !podsAt(service, at).includes(pod) ? undefined : value(fault, at)
        }
      }
      const rate = (status: number, at: number) =>
        (served.get(`${pod} ${status} ${scrapeOf(at)}`) ?? 0) / (60 * recorder.step)
      if (signals.includes('usage')) {
        const cores = whileUp(({ cores }, at) => valueAt(cores, at) ?? 0.12 + 0.2 * rate(200, at))
        const bytes = whileUp(({ memoryBytes }, at) => valueAt(memoryBytes, at) ?? 3.2e8)
        recorder.counter('container_cpu_usage_seconds_total', cadvisor(service, pod), recorder.noisy(cores))
        recorder.gauge('container_memory_working_set_bytes', cadvisor(service, pod), recorder.noisy(bytes, 0.01))
      }
      for (const status of signals.includes('counters') ? [200, 500] : []) {
        const perSecond = whileUp((_, at) => rate(status, at))
        recorder.counter('http_requests_total', { ...target(service, pod), code: `${status}` }, perSecond)
      }
    }
  }
}
