import type { Catalogue, Meaning } from '../catalogue/catalogue.js'
import { underscored } from '../catalogue/catalogue.js'
import { best, groupBy, groupByParts, sumOf } from '../collections.js'
import { clamp } from '../statistics.js'
import type { MetricValue } from '../summaries/increments.js'
import { keyOf } from '../summaries/merge.js'
import { fieldsOf, type Measure } from './measure.js'
import { subjectOf } from './metric-subjects.js'
import { addFailedRequests, addRequestMetric, countsFailedRequests, requestsServed } from './request-metrics.js'
import type { Role } from './roles.js'
import { type PodValue, presenceKey, type Sheet, type SignalFields } from './sheet.js'

/** Limits and finished pods are scraped apart from what they apply to, so they are remembered for this long. */
export const REMEMBER_MS = 5 * 60_000
/** A new pod burns CPU while it starts. */
const START_UP_MS = 120_000
const OF_OWN_PROCESS = /^(process|go)_/
const REQUEST_ROLES = ['requests', 'latency', 'client-latency', 'success', 'traffic']

function partOf({ row, type }: MetricValue, { by, labels, guessed, label, role }: Meaning): string {
  // Labels of counters split a total, as by route or status. Labels of unknown gauges tell different things apart.
  if (!by && (role === 'capacity' || role === 'finished')) return ''
  if (!by) return type === 'gauge' && (guessed || !label || labels.has('quantile')) ? row.labels : ''
  const stated = by.filter((name) => labels.has(underscored(name)))
  return stated.map((name) => `${name}="${labels.get(underscored(name))}"`).join(',')
}

/** A gauge's level, a counter's rate a second, or a histogram's mean. */
function levelOf({ metric: { type, value, count, seconds }, meaning }: Measure): number {
  if (type === 'gauge' || meaning.role === 'restarts' || meaning.role === 'oom') return value
  return type === 'histogram' && !meaning.full ? value / count : value / seconds
}

/** cAdvisor has a row for the pod beside those of its containers, which alone name an image. */
function withoutPodRows(series: Measure[]): Measure[] {
  const containers = series.filter(({ meaning }) => meaning.about === 'container' && meaning.labels.has('image'))
  return containers.length ? containers : series
}

function combined(series: Measure[]): number {
  const values = withoutPodRows(series).map(levelOf).filter(Number.isFinite)
  const how = series[0]?.metric.type === 'histogram' && !series[0].meaning.full ? 'mean' : series[0]?.meaning.combine
  if (values.length === 0) return Number.NaN
  return how === 'max' ? Math.max(...values) : sumOf(values, (value) => value) / (how === 'mean' ? values.length : 1)
}

const capacityKey = ({ entity, instance, meaning, part }: Measure): string =>
  keyOf(meaning.capacity ?? '', entity, instance, part)

interface Fact {
  value: number
  untilMs: number
  /** Set for a while after it has risen. */
  former?: { value: number; untilMs: number }
}

/** Turns each window's metrics into readings. */
export class MetricReader {
  private readonly remembered = new Map<string, Fact>()

  constructor(private readonly catalogue: Catalogue) {}

  read(sheet: Sheet, metrics: readonly MetricValue[]): void {
    const measures = this.measuresOf(sheet, metrics)
    this.remember(measures, sheet.window.endMs)
    const served = requestsServed(measures, sheet.seconds)
    const byMetric = groupByParts(
      measures,
      (all, { entity, caller = '', metric, meaning: { role, label = '' }, part }) =>
        all.at(entity).at(caller).at(metric.name).at(metric.type).at(role).at(label).at(part),
    )
    for (const series of byMetric) {
      const role = series[0]?.meaning.role ?? 'ignore'
      if (REQUEST_ROLES.includes(role)) addRequestMetric(sheet, series, served)
      else if (countsFailedRequests(series, served)) addFailedRequests(sheet, series, served)
      else if (role !== 'capacity' && role !== 'finished') this.addLevel(sheet, series)
    }
  }

  private measuresOf({ directory }: Sheet, metrics: readonly MetricValue[]): Measure[] {
    const meant = metrics.map((metric) => ({
      metric,
      meaning: this.catalogue.meaningOf(metric.name, metric.row.unit, metric.row.labels),
    }))
    const senderOf = ({ row }: MetricValue): string => keyOf(row.service, row.instance, row.node)
    const exporters = new Set(
      meant
        .filter(({ meaning }) => meaning.fromExporter && meaning.about !== 'pod')
        .map(({ metric }) => senderOf(metric)),
    )
    const measures: Measure[] = []
    for (const { metric, meaning } of meant) {
      const isOfExporter = exporters.size > 0 && OF_OWN_PROCESS.test(metric.name) && exporters.has(senderOf(metric))
      const subject = meaning.role === 'ignore' || isOfExporter ? undefined : subjectOf(metric.row, meaning, directory)
      if (!subject) continue
      const { entity, caller, instance } = subject
      measures.push({ entity, caller, instance, metric, meaning, part: partOf(metric, meaning) })
    }
    return measures
  }

  private remember(measures: readonly Measure[], nowMs: number): void {
    for (const [key, { untilMs }] of this.remembered) if (untilMs < nowMs) this.remembered.delete(key)
    const facts = measures.filter(({ meaning: { role } }) => role === 'capacity' || role === 'finished')
    for (const [key, series] of groupBy(facts, capacityKey)) {
      const [known, value] = [this.remembered.get(key), combined(series)]
      const kept = known?.former && known.former.untilMs > nowMs ? known.former : undefined
      const former =
        known && value > known.value ? { value: (kept ?? known).value, untilMs: nowMs + START_UP_MS } : kept
      this.remembered.set(key, { value, untilMs: nowMs + REMEMBER_MS, former })
    }
  }

  private isLeftOut({ directory }: Sheet, { entity, instance, meaning: { role } }: Measure): boolean {
    if (role !== 'up' && role !== 'cpu' && role !== 'cpu-throttling') return false
    const isStarting = instance !== '' && directory.ageOf(entity, instance) < START_UP_MS
    return isStarting || (role === 'up' && (this.remembered.get(keyOf('', entity, instance, ''))?.value ?? 0) > 0)
  }

  private addLevel(sheet: Sheet, series: Measure[]): void {
    const [first] = series as [Measure]
    const { meaning, metric } = first
    const { role, free = false } = meaning
    const amounts: PodValue[] = []
    const shares: PodValue[] = []
    for (const [instance, own] of groupBy(series, (measure) => measure.instance)) {
      const value = combined(own)
      if (this.isLeftOut(sheet, own[0] ?? first) || !Number.isFinite(value)) continue
      const fact = meaning.capacity ? this.remembered.get(capacityKey(own[0] ?? first)) : undefined
      // Replicas that have only just been asked for are not missing yet.
      const limit = ((role === 'up' && fact?.former) || fact)?.value
      // A workload that is meant to have no replicas lacks none. For other limits, 0 means that there is no limit.
      if (limit === 0 && role === 'up') continue
      const full =
        limit || (role === 'other' ? undefined : meaning.full) || (role === 'up' && !meaning.capacity ? 1 : 0)
      if (full) shares.push({ instance, value: Math.max(0, free ? 1 - value / full : value / full), count: 0 })
      else amounts.push({ instance, value, count: 0 })
    }
    const pods = shares.length ? shares : amounts
    const isShare = shares.length > 0
    const falls = role === 'up' || (free && !isShare)
    const value =
      role === 'up'
        ? sumOf(pods, (pod) => (isShare ? clamp(pod.value, 0, 1) : pod.value)) / pods.length
        : best(pods, (pod) => (falls ? -pod.value : pod.value))?.value
    const isCount = (role === 'restarts' || role === 'oom') && !meaning.guessed
    const fields: SignalFields = Object.assign(fieldsOf(first), {
      role: role as Role,
      scale: !isShare ? 'amount' : role === 'up' || role === 'errors' ? 'share' : 'utilization',
      unit: isShare
        ? 'share'
        : metric.type !== 'counter' || isCount || meaning.unit === 'cores'
          ? meaning.unit
          : `${meaning.unit}/s`,
      harmful: falls ? 'down' : role === 'other' || role === 'network-io' ? 'both' : 'up',
      floor: isCount ? 0.25 : meaning.floor,
      whole: isCount ? presenceKey('metric') : undefined,
      exhaustedAt: canRunOut(meaning) ? (isShare ? 1 : free ? 0 : undefined) : undefined,
    } as const)
    if (free && meaning.label) fields.label = `${isShare ? 'used' : 'free'} ${meaning.label}`
    const atMs = Math.floor(metric.row.firstUs / 1000)
    sheet.add(fields, { value: value ?? Number.NaN, count: 0, pods, atMs }, meaning.label)
  }
}

const canRunOut = ({ role, reason }: Meaning): boolean =>
  role === 'memory' || role === 'pool' || reason === 'disk-full' || reason === 'file-descriptor-leak'
