import { entry, unique } from '../../analysis/collections.js'
import { scan } from '../../analysis/deviations/scan.js'
import { historyWindows } from '../../analysis/history.js'
import { Layout } from '../../analysis/ranking/layout.js'
import type { Signal } from '../../analysis/series/signal.js'
import { Timeline } from '../../analysis/series/timeline.js'
import type { Scope } from '../../schemas/case-file.js'
import type { Config } from '../../schemas/config/config.js'
import { blamed, type Evidence } from '../../schemas/diagnosis.js'
import type { SopCase } from '../../schemas/sop-flow.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Store } from '../../store/store.js'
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

export interface CaseWindows {
  observed: WindowSummary[]
  knownGood: WindowSummary[]
}

export async function windowsOf(store: Store, { environment, fromMs, toMs }: Scope): Promise<CaseWindows | undefined> {
  const during = await store.windows.between(environment, fromMs, toMs)
  const last = during.at(-1)
  if (!last) return undefined
  const history = await store.windows.latest(environment, fromMs, historyWindows(last.endMs - last.startMs))
  return { observed: [...history, ...during], knownGood: await store.windows.knownGood(environment) }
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
      placements: keep(window.placements),
      metrics: keep(window.metrics),
      operations: keep(window.operations),
      calls: keep(window.calls),
      paths: [],
      logs: keep(window.logs),
      sequences: keep(window.sequences),
      events: keep(window.events),
    }),
  )
}

/** The last earlier window with metrics stays whole, because all the services' levels set what counts as small. */
function timelineOf(windows: readonly WindowSummary[], name: string, fromMs: number, config: Config): Timeline {
  const whole = windows.findLast(({ endMs, metrics }) => endMs <= fromMs && metrics.length > 0) ?? windows[0]
  return new Timeline(
    config.metricRoles,
    windows.map((window) => (window === whole ? window : sliceOf(window, name))),
  )
}

export function survey(suspect: Holder, sopCase: SopCase, windows: CaseWindows, config: Config): Survey {
  const name = blamed(suspect)
  const { fromMs } = sopCase.scope
  const timeline = timelineOf(windows.observed, name, fromMs, config)
  const found = scan(timeline, timelineOf(windows.knownGood, name, Number.POSITIVE_INFINITY, config), fromMs)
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

  const layout = new Layout(windows.observed, fromMs)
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
