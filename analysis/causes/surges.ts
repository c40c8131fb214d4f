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
export function weighSurges(suspects: ReadonlyMap<string, Suspect>, { calls: graph }: Topology): void {
  for (const entrance of suspects.values()) {
    const surge = surgeIn(entrance)
    if (!surge || [...graph.callersOf(entrance.id)].some((caller) => surgeIn(suspects.get(caller)))) continue
    const flooded = [...graph.dependenciesOf(entrance.id)].map((name) => suspects.get(name)).filter(surgeIn)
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
