// A made-up system of any size, since no recording is large enough.

import { resourceOf } from '../../schemas/resource.js'
import type { MetricRecord, TelemetryRecord } from '../../schemas/telemetry.js'

export const WINDOW_MS = 60_000
export const FROM_MS = Date.UTC(2026, 0, 1)
export const CULPRIT = 'service-7'
const CALLEES = 3

export interface Fleet {
  services: number
  pods: number
  /** Of each pod. Half are gauges, and half are counters in families of five. */
  series: number
  /** The window from which the culprit burns CPU. */
  faultFrom: number
}

let state = 1
/** Within 5% of 1, and the same in every run. */
function noise(): number {
  state = (Math.imul(state, 1_103_515_245) + 12_345) >>> 0
  return 0.95 + state / 2 ** 32 / 10
}

function pointOf(
  series: number,
  window: number,
  isFaulty: boolean,
): Omit<MetricRecord, 'signal' | 'timeUs' | 'resource'> {
  const gauge = { unit: '', labels: '', kind: 'gauge', observations: null } as const
  if (series === 0) return { ...gauge, name: 'process.cpu.utilization', value: (isFaulty ? 0.9 : 0.2) * noise() }
  if (series % 2 === 0) return { ...gauge, name: `app.pool.${series}.size`, value: 100 * noise() }
  const [name, labels] = [`app.work.${Math.floor(series / 10)}.done`, `route="/api/v1/${series % 10}"`]
  return { ...gauge, name, labels, kind: 'cumulative', value: 600 * (window + noise()) }
}

/** One scrape of every pod, service by service. The services call each other as a tree. */
export function* scrape({ services, pods, series, faultFrom }: Fleet, window: number): Generator<TelemetryRecord[]> {
  for (let number = 0; number < services; number++) {
    const service = `service-${number}`
    const timeUs = (FROM_MS + window * WINDOW_MS) * 1000 + number
    const records: TelemetryRecord[] = []
    for (let pod = 0; pod < pods; pod++) {
      const resource = resourceOf({ service, instance: `${service}-pod-${pod}`, node: `node-${(number + pod) % 50}` })
      for (let index = 0; index < series; index++) {
        const point = pointOf(index, window, service === CULPRIT && window >= faultFrom)
        records.push({ signal: 'metric', timeUs, resource, ...point })
      }
    }
    const firstCallee = number * CALLEES + 1
    for (let callee = firstCallee; callee < Math.min(services, firstCallee + CALLEES); callee++) {
      records.push({ signal: 'dependency', timeUs, resource: resourceOf({ service }), callee: `service-${callee}` })
    }
    yield records
  }
}
