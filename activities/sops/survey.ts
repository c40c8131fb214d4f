import { entry, unique } from '../../analysis/collections.js'
import { scan } from '../../analysis/deviations/scan.js'
import { Layout } from '../../analysis/ranking/layout.js'
import type { Signal } from '../../analysis/series/signal.js'
import { Timeline } from '../../analysis/series/timeline.js'
import type { Config } from '../../schemas/config/config.js'
import { blamed, type Evidence } from '../../schemas/diagnosis.js'
import type { SopCase } from '../../schemas/sop-flow.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Store } from '../../store/store.js'
import { caseWindows } from '../case-windows.js'
import { Exhibits, type Holder } from '../evidence/exhibits.js'

/** The most signals of one suspect that are kept as having moved. */
const MAX_MOVED = 100

export type Probe = Pick<Evidence, 'modality' | 'component' | 'service' | 'signal' | 'role' | 'sample'>

/** All that the stored windows say of one service or node, which is more than its few signs in the case file. */
export interface Survey {
  /** Its signals, and those of the calls that it makes, that had a baseline. */
  examined: Probe[]
  moved: Evidence[]
  pods: string[]
  troubledPods: string[]
  nodes: string[]
  /** The other services on its nodes. */
  neighbours: string[]
}

// Successive revisions ask about the same suspect, and the analysis reuses its work on a window that it has seen.
const slices = new WeakMap<WindowSummary, Map<string, WindowSummary>>()

/** One component's rows. Each kind keeps its first row too, which tells a silent service from a gap in collection. */
function sliceOf(window: WindowSummary, name: string): WindowSummary {
  const keep = <Row extends { service: string; node?: string; callee?: string }>(rows: Row[]): Row[] =>
    rows.filter((row, index) => index === 0 || row.service === name || row.node === name || row.callee === name)
  return entry(
    entry(slices, window, () => new Map<string, WindowSummary>()),
    name,
    () => ({
      ...window,
      metrics: keep(window.metrics),
      operations: keep(window.operations),
      calls: keep(window.calls),
      logs: keep(window.logs),
      sequences: keep(window.sequences),
      events: keep(window.events),
    }),
  )
}

/** The last earlier window with metrics stays whole, because all the services' levels set what counts as small. */
async function narrowed(
  windows: AsyncIterable<WindowSummary> | WindowSummary[],
  name: string,
  fromMs: number,
): Promise<WindowSummary[]> {
  const kept: WindowSummary[] = []
  let whole: { window: WindowSummary; at: number } | undefined
  for await (const window of windows) {
    if (!whole || (window.endMs <= fromMs && window.metrics.length > 0)) whole = { window, at: kept.length }
    kept.push(sliceOf(window, name))
  }
  return whole ? kept.with(whole.at, whole.window) : kept
}

/** Undefined if no window of the case is stored. */
export async function survey(
  suspect: Holder,
  sopCase: SopCase,
  store: Store,
  config: Config,
): Promise<Survey | undefined> {
  const name = blamed(suspect)
  const { environment, fromMs } = sopCase.scope
  const observed = await narrowed((await caseWindows(store, sopCase.scope))(), name, fromMs)
  if (!observed.some(({ endMs }) => endMs > fromMs)) return undefined
  const knownGood = await narrowed(await store.windows.knownGood(environment), name, Number.POSITIVE_INFINITY)
  const timeline = new Timeline(config.metricRoles, observed)
  const found = scan(timeline, new Timeline(config.metricRoles, knownGood), fromMs)
  const concerns = ({ owner, caller }: Signal): boolean => owner === name || caller === name
  const holderOf = ({ owner }: Signal): Holder => {
    const known = owner === name ? suspect : sopCase.candidates.find((candidate) => blamed(candidate) === owner)
    return known ? { component: known.component, service: known.service } : { component: owner, service: owner }
  }
  const deviations = found.deviations
    .filter(({ signal }) => concerns(signal))
    .sort((a, b) => b.strength - a.strength)
    .slice(0, MAX_MOVED)
  const exhibits = new Exhibits(timeline)
  for (const deviation of deviations) exhibits.cite(deviation, holderOf(deviation.signal))

  const layout = new Layout(timeline.windows, fromMs)
  const signs = deviations.map((deviation) => ({ deviation, trouble: deviation.strength, explained: 0 }))
  const podsWith = (shown: typeof signs): string[] =>
    layout.troubledPods({ name, isNode: false, score: 0, signs: shown }).filter((pod) => pod !== '')
  const troubledPods = podsWith(signs)
  const tenants = layout.tenants()
  const nodes = [...tenants.keys()].filter(
    (node) => node === name || troubledPods.some((pod) => layout.nodeOf(name, pod) === node),
  )
  return {
    examined: found.examined
      .filter(concerns)
      .map((signal) => ({ ...holderOf(signal), modality: signal.modality, signal: signal.name, role: signal.role })),
    moved: exhibits.evidence,
    pods: podsWith([]),
    troubledPods,
    nodes,
    neighbours: unique(nodes.flatMap((node) => [...(tenants.get(node) ?? [])])).filter((other) => other !== name),
  }
}
