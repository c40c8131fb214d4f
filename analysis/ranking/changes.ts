import { CHANGE_REACH_MS } from '../deviations/events.js'
import { ramp } from '../statistics.js'
import type { CallGraph } from './call-graph.js'
import { precedes } from './order.js'
import type { Sign, Suspect } from './suspect.js'

const isChange = ({ deviation: { signal } }: Sign): boolean => signal.role === 'deploy' || signal.role === 'change'

/** Keeps a change's weight only as far as trouble followed it soon, in the changed service or in its callers. */
export function weighChanges(suspects: ReadonlyMap<string, Suspect>, graph: CallGraph): void {
  for (const { name, signs } of suspects.values()) {
    for (const change of signs.filter(isChange)) {
      const followedBy = (service: string): number[] =>
        (suspects.get(service)?.signs ?? [])
          .filter((sign) => !isChange(sign))
          .map(({ trouble, deviation }) => {
            const lagMs = deviation.sinceMs - change.deviation.sinceMs
            return precedes(change.deviation, deviation)
              ? trouble * (1 - ramp(lagMs, CHANGE_REACH_MS / 3, CHANGE_REACH_MS))
              : 0
          })
      const inCallers = [...graph.callersOf(name)].flatMap(followedBy).map((trouble) => trouble / 2)
      change.trouble *= Math.min(1, 1.5 * Math.max(0, ...followedBy(name), ...inCallers))
    }
  }
}
