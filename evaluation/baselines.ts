import { guessRow } from '../analysis/catalogue/guess.js'
import { best, entry, groupBy, sumOf } from '../analysis/collections.js'
import { median, quantile } from '../analysis/statistics.js'
import { keyOf } from '../analysis/summaries/merge.js'
import { countOf } from '../analysis/summaries/sketch.js'
import type { CatalogueRow } from '../schemas/catalogue.js'
import type { Family } from '../schemas/diagnosis.js'
import type { MetricRow, WindowSummary } from '../schemas/summary.js'
import type { Attempt, Ranking } from './cases.js'
import type { Label } from './labels.js'

const seriesKey = ({
  service,
  instance,
  namespace,
  cluster,
  node,
  name,
  unit,
  labels,
  kind,
  histogram,
}: MetricRow): string => keyOf(service, instance, namespace, cluster, node, name, unit, labels, kind, histogram)

const RANKED = 5
const FAMILY_OF_ROLE: Partial<Record<CatalogueRow['role'], Family>> = {
  cpu: 'cpu',
  'cpu-throttling': 'cpu',
  memory: 'memory',
  disk: 'disk',
  'network-errors': 'network',
  'network-io': 'network',
  latency: 'network',
  'client-latency': 'network',
  restarts: 'availability',
  up: 'availability',
  success: 'code',
  errors: 'code',
  traffic: 'traffic',
}

interface Series {
  component: string
  role: CatalogueRow['role']
  values: number[]
}

function readingOf({ value, points, observations, histogram, kind }: MetricRow): number {
  if (histogram) return value / observations
  return kind === 'gauge' ? value / points : value
}

/** One value a window for each metric, and for each service's mean span latency. */
function seriesIn(windows: readonly WindowSummary[]): Map<string, Series> {
  const series = new Map<string, Series>()
  const add = (key: string, value: number, describe: () => Omit<Series, 'values'>): void => {
    if (Number.isFinite(value)) entry(series, key, () => ({ ...describe(), values: [] })).values.push(value)
  }
  for (const { metrics, operations } of windows) {
    for (const row of metrics) {
      const component = row.service || row.node || row.instance
      if (!component) continue
      add(seriesKey(row), readingOf(row), () => ({ component, role: guessRow(row.name, row.unit, '').role }))
    }
    for (const [service, rows] of groupBy(operations, (row) => row.service)) {
      const meanUs = sumOf(rows, (row) => row.duration.totalUs) / sumOf(rows, (row) => countOf(row.duration))
      add(keyOf('spans', service), meanUs, () => ({ component: service, role: 'latency' }))
    }
  }
  return series
}

type Scaler = (normal: number[]) => { centre: number; spread: number }

const standardScaler: Scaler = (normal) => {
  const centre = sumOf(normal, (value) => value) / normal.length
  return { centre, spread: Math.sqrt(sumOf(normal, (value) => (value - centre) ** 2) / normal.length) }
}

const robustScaler: Scaler = (normal) => ({
  centre: median(normal),
  spread: quantile(normal, 0.75) - quantile(normal, 0.25),
})

/** Ranks components by the highest scaled value of any of their series. One that never varied before is left out. */
function rankBy(scaler: Scaler, normal: Map<string, Series>, faulty: Map<string, Series>): Ranking {
  const scored = [...faulty].flatMap(([key, { component, role, values }]) => {
    const before = normal.get(key)?.values ?? []
    if (before.every((value) => value === before[0])) return []
    const { centre, spread } = scaler(before)
    const peak = best(values, (value) => value) ?? centre
    return { component, family: FAMILY_OF_ROLE[role] ?? 'unknown', score: (peak - centre) / (spread || 1) }
  })
  const byComponent = groupBy(
    scored.sort((a, b) => b.score - a.score),
    ({ component }) => component,
  )
  return [...byComponent.values()].slice(0, RANKED).flatMap((series) => series.slice(0, 1))
}

/** The two usual methods that need no model, given the windows before a fault and those of it. */
export function rankByBaselines(
  before: readonly WindowSummary[],
  during: readonly WindowSummary[],
): Omit<Attempt, 'diagnosis'> {
  const [normal, faulty] = [seriesIn(before), seriesIn(during)]
  return { nSigma: rankBy(standardScaler, normal, faulty), robustScaler: rankBy(robustScaler, normal, faulty) }
}

/** The baseline that always gives the commonest label. */
export function commonestAnswers(labels: readonly Label[]): Ranking {
  const byComponent = [...groupBy(labels, ({ component }) => component)].sort(([, a], [, b]) => b.length - a.length)
  return byComponent.slice(0, RANKED).map(([component, own]) => {
    const families = groupBy(
      own.flatMap(({ family }) => family ?? []),
      (family) => family,
    )
    return { component, family: best(families, ([, same]) => same.length)?.[0] ?? 'unknown' }
  })
}
