import type { Outcome } from '../catalogue/outcomes.js'
import { best, entry, groupBy, sumOf } from '../collections.js'
import { clamp } from '../statistics.js'
import { keyOf } from '../summaries/merge.js'
import { fieldsOf, type Measure } from './measure.js'
import type { Role } from './roles.js'
import type { PodValue, Sheet } from './sheet.js'
import { tailRank } from './tail.js'

const MILLISECONDS: Record<string, number> = { s: 1000, ms: 1, us: 1e-3, µs: 1e-3, ns: 1e-6 }
const OUTCOME_ROLES: [Role, Outcome[]][] = [
  ['errors', ['failed', 'unanswered']],
  ['no-answer', ['unanswered']],
  ['rejected', ['rejected']],
]

const servedKey = ({ entity, caller = '', instance }: Measure): string => keyOf(entity, caller, instance)
const requestsIn = ({ metric: { type, count, value } }: Measure): number => (type === 'histogram' ? count : value)
const byPod = (series: readonly Measure[]): [string, Measure[]][] => [...groupBy(series, ({ instance }) => instance)]

/** How many requests each pod served, which says how far its gauges of latency and errors can be trusted. */
export function requestsServed(measures: readonly Measure[], seconds: number): Map<string, number> {
  const served = new Map<string, number>()
  const names = new Map<string, string>()
  for (const measure of measures) {
    const { metric, meaning } = measure
    const counts = meaning.role === 'traffic' || (meaning.role === 'requests' && metric.type === 'counter')
    const key = counts && metric.type !== 'histogram' ? servedKey(measure) : undefined
    if (key === undefined || entry(names, key, () => metric.name) !== metric.name) continue
    const times = metric.type !== 'gauge' ? 1 : meaning.perInterval ? metric.row.points : seconds
    served.set(key, (served.get(key) ?? 0) + metric.value * times)
  }
  return served
}

/** The level that the slowest few percent exceeded, by interpolation within their bucket. */
function tailOf(series: readonly Measure[]): number {
  const counts = new Map<number, number>()
  for (const { metric } of series) {
    for (const { le, count } of metric.buckets ?? []) counts.set(le, (counts.get(le) ?? 0) + count)
  }
  const buckets = [...counts].sort(([a], [b]) => b - a)
  let remaining = tailRank(sumOf(buckets, ([, count]) => count))
  for (const [index, [le, count]] of buckets.entries()) {
    const lower = buckets[index + 1]?.[0] ?? 0
    if (count > 0 && remaining <= count) return Number.isFinite(le) ? le - ((le - lower) * remaining) / count : lower
    remaining -= count
  }
  return Number.NaN
}

/** Pools a ratio over the pods. */
function pooled(
  series: readonly Measure[],
  part: (measure: Measure) => number,
): { value: number; count: number; pods: PodValue[] } {
  const ratio = (some: readonly Measure[]): { value: number; count: number } => {
    const count = sumOf(some, requestsIn)
    return { value: sumOf(some, part) / count, count }
  }
  const pods = byPod(series).map(([instance, own]) => ({ instance, ...ratio(own) }))
  return { ...ratio(series), pods: pods.filter(({ count }) => count > 0) }
}

function addCounted(sheet: Sheet, series: readonly Measure[]): void {
  const [first] = series as [Measure]
  const { metric, meaning } = first
  const fields = fieldsOf(first)
  const atMs = Math.floor(metric.row.firstUs / 1000)
  const rate = sumOf(series, (measure) => requestsIn(measure) / measure.metric.seconds)
  const count = sumOf(series, requestsIn)
  const isOutbound = meaning.role === 'client-latency' && !first.caller
  if (!isOutbound)
    sheet.add(
      { ...fields, role: 'traffic', scale: 'amount', unit: '/s', harmful: 'both' },
      { value: rate, count: 0, atMs },
      metric.type,
    )
  if (!(count > 0)) return
  const whole = sheet.addWhole('metric', first.entity, keyOf(first.caller ?? '', fields.name, metric.type), count)
  for (const [role, outcomes] of isOutbound ? [] : OUTCOME_ROLES) {
    if (!series.some(({ meaning: { outcome } }) => outcomes.includes(outcome))) continue
    const share = pooled(series, (measure) => (outcomes.includes(measure.meaning.outcome) ? requestsIn(measure) : 0))
    const worst = best(series, (measure) => (outcomes.includes(measure.meaning.outcome) ? requestsIn(measure) : 0))
    const status = /(?:status|code)="(\d{3})"/.exec(worst?.metric.row.labels ?? '')?.[1]
    const sample = status && `HTTP ${status}`
    sheet.add({ ...fields, role, scale: 'share', unit: 'share', whole }, { ...share, atMs, sample }, metric.type)
  }
  if (metric.type !== 'histogram') return
  const toMs = MILLISECONDS[meaning.unit]
  const latency = {
    ...fields,
    role: isOutbound ? 'client-latency' : 'latency',
    scale: 'amount',
    unit: toMs ? 'ms' : meaning.unit,
  } as const
  sheet.add(latency, { ...pooled(series, (measure) => measure.metric.value * (toMs ?? 1)), atMs })
  sheet.add({ ...latency, tail: true }, { value: tailOf(series) * (toMs ?? 1), count, atMs }, 'tail')
}

/** A figure that its sender has already worked out, such as a percentile or a success rate. */
function addGauge(sheet: Sheet, series: readonly Measure[], served: ReadonlyMap<string, number>): void {
  const [first] = series as [Measure]
  const { role, full, described, unit, floor } = first.meaning
  const fields = fieldsOf(first)
  const atMs = Math.floor(first.metric.row.firstUs / 1000)
  const totals = byPod(series).map(([instance, own]) => ({
    instance,
    value: sumOf(own, ({ metric }) => (metric.type === 'gauge' ? metric.value : metric.value / metric.seconds)),
    requests: served.get(servedKey(own[0] ?? first)),
  }))
  if (role === 'traffic' || (role === 'requests' && !MILLISECONDS[unit])) {
    const value = sumOf(totals, (pod) => pod.value)
    sheet.add({ ...fields, role: 'traffic', scale: 'amount', unit, harmful: 'both' }, { value, count: 0, atMs })
    return
  }
  const pods = totals.flatMap(({ instance, value, requests }): PodValue[] => {
    if (role === 'success') {
      const failed = clamp(1 - value / (full ?? (value > 1 ? 100 : 1)), 0, 1)
      return requests === 0 ? [] : [{ instance, value: failed, count: requests ?? 0 }]
    }
    // A latency of zero is how many exporters say that there were no requests.
    if (value === 0 && !floor) return []
    return [{ instance, value, count: Math.max(1, (requests ?? 1000) * described) }]
  })
  const worst = best(pods, ({ value }) => value)
  if (!worst) return
  const kind =
    role === 'success'
      ? ({ role: 'errors', scale: 'share', unit: 'share' } as const)
      : ({ role: role === 'client-latency' && !first.caller ? role : 'latency', scale: 'amount', unit, floor } as const)
  sheet.add({ ...fields, ...kind }, { value: worst.value, count: worst.count, pods, atMs })
}

/** Whether it is a counter of failures alone, beside one of all the requests. */
export function countsFailedRequests([first]: readonly Measure[], served: ReadonlyMap<string, number>): boolean {
  if (first?.meaning.role !== 'errors' || first.metric.type !== 'counter') return false
  return /req|http|rpc|call/i.test(first.metric.name) && (served.get(servedKey(first)) ?? 0) > 0
}

export function addFailedRequests(sheet: Sheet, series: readonly Measure[], served: ReadonlyMap<string, number>): void {
  const [first] = series as [Measure]
  const count = sumOf(byPod(series), ([, own]) => served.get(servedKey(own[0] ?? first)) ?? 0)
  const fields = { ...fieldsOf(first), label: undefined, floor: undefined }
  const whole = sheet.addWhole('metric', first.entity, keyOf(first.caller ?? '', fields.name), count)
  const value = Math.min(1, sumOf(series, requestsIn) / count)
  const atMs = Math.floor(first.metric.row.firstUs / 1000)
  sheet.add({ ...fields, role: 'errors', scale: 'share', unit: 'share', whole }, { value, count, atMs })
}

/** Reads the series of one metric that counts, times or rates the requests to one entity. */
export function addRequestMetric(sheet: Sheet, series: readonly Measure[], served: ReadonlyMap<string, number>): void {
  const [{ metric, meaning }] = series as [Measure]
  const countsRequests = metric.type === 'counter' && (meaning.role === 'requests' || meaning.role === 'traffic')
  if (metric.type === 'histogram' || countsRequests) addCounted(sheet, series)
  else addGauge(sheet, series, served)
}
