import { onTestFinished } from 'vitest'
import type { Alert, EnrichedAlert } from '../../schemas/alert.js'
import { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import { resourceOf } from '../../schemas/resource.js'
import type { EventRecord } from '../../schemas/telemetry.js'
import { openStore } from '../../store/store.js'
import { Enricher } from '../../streams/enricher/enricher.js'
import { receive } from '../../streams/enricher/receive.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { fullDiagnosis, ONSET_MS } from '../console/diagnosis.js'

export const atMs = (seconds: number) => ONSET_MS + seconds * 1000
export const at = (seconds: number) => new Date(atMs(seconds)).toISOString()
export const WINDOW_MS = 10_000

export const INCIDENT: Incident = {
  id: fullDiagnosis().incidentId,
  environment: 'production',
  suspects: ['ledger'],
  startedAtMs: atMs(0),
  detectedAtMs: atMs(20),
  lastSeenAtMs: atMs(80),
  resolvedAtMs: null,
  checkpointsMs: [atMs(20)],
}

export const firing = (labels: Record<string, string>, second = 30): Alert => ({
  status: 'firing',
  labels: { alertname: 'HighErrorRate', ...labels },
  startsAt: at(second),
  endsAt: '0001-01-01T00:00:00Z',
})

/** gateway calls orders, which calls ledger; mailer stands apart. Each runs as NAME-7 on a node of its own. Only ledger gets busy. */
export function windows(
  fromSecond: number,
  toSecond: number,
  environment: string,
  busyFromSecond = Number.POSITIVE_INFINITY,
) {
  const summarizer = new Summarizer({ windowMs: WINDOW_MS, limits: Config.parse({}).limits }, 0)
  for (let second = fromSecond; second < toSecond; second += 10) {
    for (const [service, callee] of [['gateway', 'orders'], ['orders', 'ledger'], ['ledger'], ['mailer']]) {
      const resource = resourceOf({ environment, service, instance: `${service}-7`, node: `host-${service}` })
      const origin = { timeUs: atMs(second) * 1000, resource }
      summarizer.add({ signal: 'log', ...origin, severity: 9, text: 'served', traceId: '', spanId: '' })
      const value = service === 'ledger' && second >= busyFromSecond ? 0.98 : 0.2
      const gauge = {
        name: 'process.cpu.utilization',
        unit: '1',
        labels: '',
        kind: 'gauge',
        observations: null,
      } as const
      summarizer.add({ signal: 'metric', ...origin, ...gauge, value })
      if (callee) summarizer.add({ signal: 'dependency', ...origin, callee })
    }
  }
  return summarizer.closeThrough(atMs(toSecond))
}

/** A store, a clock that the test moves, and an enricher whose output is collected. */
export async function world(settings: object = {}, location = ':memory:') {
  const store = await openStore(location, { durable: false })
  onTestFinished(store.close)
  const config = Config.parse(settings)
  const clock = { ms: atMs(90) }
  const logged: object[] = []
  const note = (fields: object, message: string) => void logged.push({ ...fields, message })
  const shared = {
    store,
    config,
    now: () => clock.ms,
    linkTo: (id: string) => `https://faultline.example/incidents/${id}`,
    log: { info: note, warn: note, error: note },
  }
  const published: EnrichedAlert[] = []
  const evidence: EventRecord[] = []
  const options = {
    ...shared,
    windowMs: WINDOW_MS,
    publish: async (alerts: EnrichedAlert[]) => void published.push(...alerts),
    sendEvidence: async (records: EventRecord[]) => void evidence.push(...records),
    investigate: async (_incident: Incident) => {},
  }
  const enricher = new Enricher(options)
  return {
    ...shared,
    clock,
    logged,
    options,
    enricher,
    published,
    evidence,
    async telemetry(fromSecond = -120, toSecond = 80, environment = 'production') {
      for (const window of windows(fromSecond, toSecond, environment)) await store.windows.put(window)
    },
    async alert(...alerts: Alert[]) {
      for (const alert of alerts) await receive(store.alerts, alert, clock.ms)
      await enricher.catchUp()
    },
    async pass(seconds: number) {
      clock.ms += seconds * 1000
      await enricher.catchUp()
    },
    async diagnose(diagnosis: Diagnosis = fullDiagnosis(), incident: Partial<Incident> = {}) {
      await store.incidents.put({ ...INCIDENT, id: diagnosis.incidentId, ...incident }, { due: false })
      await store.diagnoses.put(diagnosis)
      await enricher.reconsider(diagnosis.incidentId)
      await enricher.catchUp()
    },
  }
}
