import { assess } from '../../analysis/assess.js'
import { troubledPods } from '../../analysis/causes/suspect.js'
import { unique } from '../../analysis/collections.js'
import { blamed, type Evidence } from '../../schemas/diagnosis.js'
import type { Signal } from '../../schemas/series.js'
import type { SopCase } from '../../schemas/sop-flow.js'
import { EvidenceBuilder, type Holder } from '../evidence/evidence-builder.js'
import type { Telemetry } from '../series.js'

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

/** Gives a way to survey each suspect of a case, or undefined if none of its windows is stored. */
export function surveyor(
  sopCase: SopCase,
  { history, knownGood, directory }: Telemetry,
): ((suspect: Holder) => Survey) | undefined {
  const { fromMs } = sopCase.scope
  if (!history.windows().some(({ endMs }) => endMs > fromMs)) return undefined
  const { scan, topology, suspects } = assess({ history, knownGood, fromMs }, directory)
  return (suspect) => {
    const id = blamed(suspect)
    const concerns = ({ entity, caller }: Signal): boolean => entity === id || caller === id
    const holderOf = ({ entity }: Signal): Holder => {
      const known = entity === id ? suspect : sopCase.candidates.find((candidate) => blamed(candidate) === entity)
      return known ? { component: known.component, service: known.service } : { component: entity, service: entity }
    }
    const builder = new EvidenceBuilder(history)
    const moved = scan.deviations.filter(({ signal }) => concerns(signal)).sort((a, b) => b.strength - a.strength)
    for (const deviation of moved.slice(0, MAX_MOVED)) builder.cite(deviation, holderOf(deviation.signal))
    const troubled = troubledPods(suspects.find((other) => other.id === id) ?? { id, findings: [] }, topology)
    const tenants = topology.tenants()
    const nodes = tenants.has(id) ? [id] : unique(troubled.map(({ node }) => node)).filter(Boolean)
    return {
      examined: scan.examined.filter(concerns).map((signal) => {
        const { modality, name, role, caller, entity } = signal
        return {
          ...holderOf(signal),
          modality,
          signal: name,
          role,
          ...(caller && { call: { caller, callee: entity } }),
        }
      }),
      moved: builder.evidence,
      pods: topology.podsOf(id).flatMap(({ name }) => name || []),
      troubledPods: troubled.flatMap(({ name }) => name || []),
      nodes,
      neighbours: unique(nodes.flatMap((node) => tenants.get(node) ?? [])).filter((other) => other !== id),
    }
  }
}
