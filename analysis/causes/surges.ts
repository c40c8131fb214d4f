import type { Topology } from '../entities/topology.js'
import type { Finding } from '../findings/rule.js'
import { WEIGHTS } from '../weights.js'
import { beganTogether } from './order.js'
import { blameOf, explain, type Suspect } from './suspect.js'

/** Traffic has to have grown about threefold. */
const SURGE_STRENGTH = 0.5
const STRAINS = ['cpu', 'cpu-throttling', 'saturation', 'latency', 'duration', 'self-time']

const surgeIn = (suspect: Suspect | undefined): Finding | undefined =>
  suspect?.findings.find(({ deviation: { signal, direction, strength } }) => {
    return (
      (signal.role === 'traffic' || signal.role === 'call-rate') && direction === 'up' && strength >= SURGE_STRENGTH
    )
  })

/** Load is the one trouble that flows down the call graph. The strain that it causes is put down to where it came in. */
export function weighSurges(suspects: ReadonlyMap<string, Suspect>, topology: Topology): void {
  const graph = topology.calls
  for (const entrance of suspects.values()) {
    const surge = surgeIn(entrance)
    if (!surge || [...graph.callersOf(entrance.id)].some((caller) => surgeIn(suspects.get(caller)))) continue
    const isSurging = (id: string): boolean => surgeIn(suspects.get(id)) !== undefined
    // A database or an outside API reports no request rate, so its callers' stands for it.
    const flooded = [...graph.dependenciesOf(entrance.id)]
      .filter((id) => isSurging(id) || (!topology.isTraced(id) && [...graph.callersOf(id)].some(isSurging)))
      .map((id) => suspects.get(id))
    for (const finding of flooded.flatMap((suspect) => suspect?.findings ?? [])) {
      if (!STRAINS.includes(finding.deviation.signal.role) || !beganTogether(surge.deviation, finding.deviation))
        continue
      surge.trouble = Math.max(surge.trouble, Math.min(blameOf(finding), surge.deviation.strength))
      explain(
        finding,
        WEIGHTS.explained * Math.min(1, surge.deviation.strength / finding.deviation.strength),
        entrance.id,
      )
    }
  }
}
