import { best, entry, groupBy, sumOf, unique } from '../../analysis/collections.js'
import { addBuckets, bucketsFromTotals, sumOfBuckets } from '../../analysis/summaries/buckets.js'
import { type Rise, rise } from '../../analysis/summaries/counters.js'
import { compareCopies, compareText, keyOf, mergeRows } from '../../analysis/summaries/merge.js'
import type { CounterReading, MetricRow } from '../../schemas/summary.js'
import type { Buckets, MetricRecord, Resource } from '../../schemas/telemetry.js'
import { type Membership, mayHaveSiblings, membershipOf } from './families.js'

/** A series, and the row that it becomes. */
const SERIES_BYTES = 700
const READING_BYTES = 100

/** The points of one series in one window. They are kept until it closes, since a rise depends on their order. */
interface Series extends Pick<MetricRecord, 'resource' | 'name' | 'unit' | 'labels' | 'kind'> {
  histogram: boolean
  /** The earliest start of a delta. */
  startUs: number
  readings: CounterReading[]
}

type Member = Membership & { series: Series }

/** A series' first and last readings, and its sum or rise. */
interface Folded {
  first: CounterReading
  last: CounterReading
  total: Rise
  points: number
}

function fold({ readings }: Series, isCumulative: boolean): Folded {
  if (readings.length > 1)
    readings.sort((a, b) => a.timeUs - b.timeUs || b.value - a.value || b.observations - a.observations)
  const first = readings[0] as CounterReading
  const folded: Folded = { first, last: first, total: { value: 0, observations: 0 }, points: 0 }
  const { total } = folded
  for (const reading of readings) {
    // A series cannot have two values at one moment, so a second is a repeat.
    if (folded.points > 0 && reading.timeUs === folded.last.timeUs) continue
    const added = isCumulative ? rise(folded.last, reading) : reading
    total.value += added.value
    total.observations += added.observations
    if (added.buckets) total.buckets = addBuckets(total.buckets, added.buckets)
    folded.last = reading
    folded.points++
  }
  return folded
}

function endsOf({ kind, startUs }: Series, { first, last, points }: Folded): CounterReading[] {
  if (kind === 'cumulative') return points > 1 ? [first, last] : [first]
  if (kind === 'gauge') return points > 1 ? [{ timeUs: last.timeUs, value: last.value, observations: 0 }] : []
  return Number.isFinite(startUs) ? [startUs, last.timeUs].map((timeUs) => ({ timeUs, value: 0, observations: 0 })) : []
}

function rowOf(series: Series, labels: string, folded = fold(series, series.kind === 'cumulative')): MetricRow {
  const { resource, name, unit, kind, histogram } = series
  const { service, namespace, cluster, instance, node } = resource
  const { points, total, first } = folded
  const { value, observations, buckets } = total
  const [firstUs, ends] = [first.timeUs, endsOf(series, folded)]
  const row: MetricRow = {
    service,
    namespace,
    cluster,
    instance,
    node,
    name,
    unit,
    labels,
    kind,
    histogram,
    points,
    value,
    observations,
    firstUs,
    ends,
  }
  if (buckets) row.buckets = buckets
  return row
}

/** Joins Prometheus's `_sum`, `_count` and `_bucket` series, each of which is cumulative, whatever type it came with. */
function histogramRow(parts: Member[]): MetricRow {
  const folded = parts.map((member) => ({ ...member, ...fold(member.series, true) }))
  const whole = folded.find(({ part }) => part === undefined)
  const [sum, count] = ['sum', 'count'].map((name) => folded.find(({ part }) => part === name))
  const bucketed = folded.filter(({ part }) => part === 'bucket')
  const widest = best(bucketed, ({ le }) => le)
  const lead = (whole ?? sum ?? widest) as Member & Folded
  const joined = (end: 'first' | 'last' | 'total'): Rise => {
    const buckets: Buckets | undefined = bucketsFromTotals(
      bucketed.map((each) => ({ le: each.le, total: each[end].value })),
    )
    const value = (whole ?? sum)?.[end].value ?? (buckets ? sumOfBuckets(buckets) : 0)
    const observations = whole?.[end].observations ?? (count ?? widest)?.[end].value ?? 0
    return { value, observations, ...(buckets && { buckets }) }
  }
  const [first, last] = (['first', 'last'] as const).map((end) => ({ timeUs: lead[end].timeUs, ...joined(end) })) as [
    CounterReading,
    CounterReading,
  ]
  const series: Series = { ...lead.series, name: lead.family, kind: 'cumulative', histogram: true }
  return rowOf(series, lead.labels, { first, last, total: joined('total'), points: lead.points })
}

/** The replicas of a Prometheus pair scrape the same targets, so only the one with the most points is read. */
function ofOneReplica(members: Member[]): Member[] {
  if (members.every(({ replica }) => replica === members[0]?.replica)) return members
  const replicas = [...groupBy(members, ({ replica }) => replica)].sort(([a], [b]) => compareText(a, b))
  return best(replicas, ([, own]) => sumOf(own, ({ series }) => series.readings.length))?.[1] ?? []
}

function familyRows(members: Member[]): MetricRow[] {
  const isPart = ({ part, series }: Member): boolean =>
    part ? series.kind !== 'delta' && !series.histogram : series.kind === 'cumulative' && series.histogram
  const has = (name: Membership['part']): boolean => members.some((member) => member.part === name && isPart(member))
  const isHistogram = has('bucket') || (has('sum') && has('count'))
  const rows = members
    .filter((member) => !isHistogram || !isPart(member))
    .map(({ series, labels, part }) => rowOf(series, part === 'bucket' ? series.labels : labels))
  return isHistogram ? [...rows, histogramRow(members.filter(isPart))] : rows
}

/** The series of one copy of a service, by metric and then by labels. */
type SeriesOfSender = Map<string, Map<string, Series>>

function senderRows(byName: SeriesOfSender): MetricRow[] {
  const all = [...byName.values()].flatMap((byLabels) => [...byLabels.values()])
  if (!all.some(({ name, labels }) => mayHaveSiblings(name, labels)))
    return all.map((series) => rowOf(series, series.labels))
  const members = all.map((series) => ({ series, ...membershipOf(series) }))
  const families = groupBy(members, ({ family, labels }) => keyOf(family, labels))
  return [...families.values()].flatMap((family) => familyRows(ofOneReplica(family)))
}

/** Gathers the points of one window by series. */
export class MetricFolder {
  private readonly senders = new Map<string, SeriesOfSender>()
  /** Resources that differ only in version or team share their series. */
  private readonly byResource = new Map<Resource, SeriesOfSender>()
  /** The metric of the last point, which the next mostly shares. */
  private last = { name: '', unit: '', kind: '', histogram: false, key: '' }

  get resources(): Iterable<Resource> {
    return this.byResource.keys()
  }

  /** Gives about how much memory it takes. */
  add(point: MetricRecord): number {
    const { resource, name, unit, labels, kind, timeUs, value, observations, buckets, startUs } = point
    const histogram = observations !== null
    const { last } = this
    if (name !== last.name || unit !== last.unit || kind !== last.kind || histogram !== last.histogram)
      this.last = { name, unit, kind, histogram, key: keyOf(name, unit, kind, histogram) }
    const byLabels = entry(
      this.byResource.get(resource) ?? this.meet(resource),
      this.last.key,
      () => new Map<string, Series>(),
    )
    const reading: CounterReading = buckets
      ? { timeUs, value, observations: observations ?? 0, buckets }
      : { timeUs, value, observations: observations ?? 0 }
    const bytes = READING_BYTES + (buckets ? 2 * READING_BYTES + 16 * buckets.counts.length : 0)
    const earliestUs = startUs || Number.POSITIVE_INFINITY
    const series = byLabels.get(labels)
    if (series) {
      series.startUs = Math.min(series.startUs, earliestUs)
      series.readings.push(reading)
      return bytes
    }
    byLabels.set(labels, { resource, name, unit, labels, kind, histogram, startUs: earliestUs, readings: [reading] })
    return bytes + SERIES_BYTES + 2 * (name.length + labels.length)
  }

  rows(): MetricRow[] {
    const isUsable = (row: MetricRow): boolean =>
      Number.isFinite(row.value + row.observations + sumOf(row.ends, ({ value }) => value))
    const inOrder = [...this.byResource].sort(([a], [b]) => compareCopies(a, b)).map(([, own]) => own)
    return unique(inOrder).flatMap((own) => mergeRows('metrics', senderRows(own).filter(isUsable)))
  }

  private meet(resource: Resource): SeriesOfSender {
    const { service, namespace, cluster, instance, node } = resource
    const own = entry(this.senders, keyOf(service, namespace, cluster, instance, node), () => new Map())
    this.byResource.set(resource, own)
    return own
  }
}
