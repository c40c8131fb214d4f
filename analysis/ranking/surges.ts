import type { CallGraph } from './call-graph.js'
import { beganTogether } from './order.js'
import { blameOf, explain, MOST_EXPLAINED, type Sign, type Suspect } from './suspect.js'

/** Traffic has to have grown about threefold. */
const SURGE_STRENGTH = 0.5
const STRAINS = ['cpu', 'cpu-throttling', 'saturation', 'latency', 'duration', 'self-time']

const surgeIn = (suspect: Suspect | undefined): Sign | undefined =>
  suspect?.signs.find(({ deviation: { signal, direction, strength } }) => {
    return (
      (signal.role === 'traffic' || signal.role === 'call-rate') && direction === 'up' && strength >= SURGE_STRENGTH
    )
  })

/** Load is the one trouble that flows down the call graph. The strain that it causes is put down to where it came in. */
export function weighSurges(suspects: ReadonlyMap<string, Suspect>, graph: CallGraph): void {
  for (const entrance of suspects.values()) {
    const surge = surgeIn(entrance)
    if (!surge || [...graph.callersOf(entrance.name)].some((caller) => surgeIn(suspects.get(caller)))) continue
    const flooded = [...graph.dependenciesOf(entrance.name)].map((name) => suspects.get(name)).filter(surgeIn)
    for (const sign of flooded.flatMap((suspect) => suspect?.signs ?? [])) {
      if (!STRAINS.includes(sign.deviation.signal.role) || !beganTogether(surge.deviation, sign.deviation)) continue
      surge.trouble = Math.max(surge.trouble, Math.min(blameOf(sign), surge.deviation.strength))
      explain(sign, MOST_EXPLAINED * Math.min(1, surge.deviation.strength / sign.deviation.strength), entrance.name)
    }
  }
}
