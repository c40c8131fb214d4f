import { unique } from '../../analysis/collections.js'
import { blamed, type Evidence, type Modality } from '../../schemas/diagnosis.js'
import type { Signal } from '../../schemas/series.js'
import { isNormal } from '../../schemas/tools.js'
import type { Holder } from '../evidence/evidence-builder.js'
import { deviationFacts, NO_BASELINE, troubledPodsOf } from './facts.js'
import { fetchLines } from './logs.js'
import { fetchSeries } from './series.js'
import type { ToolContext } from './tool.js'
import { concerns, type View } from './view.js'

/** The most signals of one suspect that are kept as having moved. */
const MAX_MOVED = 100

export type Probe = Pick<Evidence, 'modality' | 'component' | 'service' | 'signal' | 'role' | 'sample' | 'call'>

/** All that the stored readings say of one service or node, which is more than its few signs in the case file. */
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

/** Undefined if none of the range's windows is stored. */
export function surveyOf(view: View, suspect: Holder): Survey | undefined {
  if (!view.hasData) return undefined
  const { scan, topology } = view.assessment
  const id = blamed(suspect)
  const holderOf = ({ entity }: Signal): Holder =>
    entity === id ? { component: suspect.component, service: suspect.service } : view.holderOf(entity)
  const moved = scan.deviations.filter(({ signal }) => concerns(signal, id)).sort((a, b) => b.strength - a.strength)
  const troubledPods = troubledPodsOf(view, id)
  const pods = topology.podsOf(id)
  const tenants = topology.tenants()
  const hosts = pods.filter(({ name }) => !name || troubledPods.includes(name)).map(({ node }) => node)
  const nodes = tenants.has(id) ? [id] : unique(hosts).filter(Boolean)
  return {
    examined: scan.examined
      .filter((signal) => concerns(signal, id))
      .map((signal) => {
        const { modality, name, role, caller, entity } = signal
        const call = caller ? { call: { caller, callee: entity } } : {}
        return { ...holderOf(signal), modality, signal: name, role, ...call }
      }),
    moved: moved
      .slice(0, MAX_MOVED)
      .flatMap((deviation) =>
        deviationFacts(view, deviation).map((fact) => ({ ...fact, ...holderOf(deviation.signal), id: '', points: [] })),
      ),
    pods: pods.flatMap(({ name }) => name || []),
    troubledPods,
    nodes,
    neighbours: unique(nodes.flatMap((node) => tenants.get(node) ?? [])).filter((other) => other !== id),
  }
}

/** The survey, with the suspect's logs and metrics from the live sources where the store has none. */
export async function surveyWithSources(context: ToolContext, suspect: Holder): Promise<Survey | undefined> {
  const survey = surveyOf(await context.view(), suspect)
  if (!survey) return undefined
  const id = blamed(suspect)
  const lacks = (modality: Modality): boolean =>
    !survey.examined.some((probe) => probe.modality === modality && !probe.call)
  const [lines, metrics] = await Promise.all([
    lacks('log') ? fetchLines(context, id) : [],
    lacks('metric') ? fetchSeries(context, id) : [],
  ])
  const fetched = [...lines, ...metrics.flatMap(({ facts }) => facts)].map((fact) => ({ ...fact, id: '', points: [] }))
  return {
    ...survey,
    examined: [...survey.examined, ...fetched.filter(({ shape }) => shape !== NO_BASELINE)],
    moved: [...survey.moved, ...fetched.filter((fact) => !isNormal(fact))],
  }
}
