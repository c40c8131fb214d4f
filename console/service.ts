// What the stored series say of one service or node.
import { groupBy, unique } from '../analysis/collections.js'
import type { Series } from '../schemas/series-query.js'
import type { Store } from '../store/store.js'
import { type ChartedSeries, readCharts } from './charts.js'

/** Charts come in this order of roles, and then the rest. */
const LEADING_ROLES = ['call-rate', 'traffic', 'errors', 'duration', 'latency', 'cpu', 'memory', 'error-log']
const UNCHARTED_ROLES = ['whole', 'reporting', 'call-sequence', 'log-sequence']
const CHANGE_ROLES = ['deploy', 'rollback', 'change', 'restarts', 'oom']

export interface ServiceRange {
  environment: string
  name: string
  fromMs: number
  toMs: number
}

export interface ServiceFacts {
  /** One of each role first, so that the first few charts are an overview. */
  signals: ChartedSeries[]
  callers: string[]
  callees: string[]
  nodes: string[]
  /** Newest first. */
  changes: { atMs: number; text: string }[]
}

function inOverviewOrder(signals: ChartedSeries[]): ChartedSeries[] {
  const rankOf = (role: string): number => LEADING_ROLES.indexOf(role) + 1 || LEADING_ROLES.length + 1
  const byRole = groupBy(
    signals.toSorted((a, b) => b.readings.length - a.readings.length),
    ({ signal }) => signal.role,
  )
  return [...byRole]
    .flatMap(([role, same]) => same.map((series, place) => ({ series, place, rank: rankOf(role) })))
    .sort((a, b) => a.place - b.place || a.rank - b.rank)
    .map(({ series }) => series)
}

/** A version that first runs later than the others has been rolled out. */
function rollouts(placements: Series[]): ServiceFacts['changes'] {
  const firstMs = (some: Series[]): number => Math.min(...some.flatMap(({ readings }) => readings[0]?.endMs ?? []))
  return [...groupBy(placements, ({ signal }) => signal.revision)]
    .filter(([revision, same]) => revision && firstMs(same) > firstMs(placements))
    .map(([revision, same]) => ({ atMs: firstMs(same), text: `${same[0]?.signal.name} ${revision} began to run` }))
}

export async function readService(store: Store, { name, ...range }: ServiceRange): Promise<ServiceFacts> {
  const all = await readCharts(store, { ...range, entities: [name] })
  const own = all.filter(({ signal }) => signal.entity === name)
  const placements = own.filter(({ signal }) => signal.role === 'placement')
  const events = own
    .filter(({ signal }) => signal.modality === 'event' && CHANGE_ROLES.includes(signal.role))
    .flatMap(({ signal, readings }) =>
      readings.map(({ atMs, endMs, sample }) => ({
        atMs: atMs ?? endMs,
        text: unique([signal.name, sample || signal.name]).join(': '),
      })),
    )
  const others = (names: (string | undefined)[]): string[] =>
    unique(names.flatMap((other) => (other && other !== name ? other : []))).sort()
  return {
    signals: inOverviewOrder(
      all.filter(({ signal }) => signal.modality !== 'event' && !UNCHARTED_ROLES.includes(signal.role)),
    ),
    callers: others(own.map(({ signal }) => signal.caller)),
    callees: others(all.map(({ signal }) => signal.entity)),
    nodes: others(placements.map(({ signal }) => signal.node)),
    changes: [...events, ...rollouts(placements)].sort((a, b) => b.atMs - a.atMs),
  }
}
