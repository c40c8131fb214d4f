import { entry, groupBy } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Scan } from '../deviations/scan.js'
import { weightOf } from '../deviations/traits.js'
import type { Signal } from '../series/signal.js'
import { discounts, tracedServices } from './discounts.js'
import { blameLinks } from './links.js'
import { combined, type Suspect } from './suspect.js'

/** What a slow link counts for when the service's other links are all quick. */
const LONE_LINK = 0.3

// Suspects are weighed against each other sign by sign, so these bound the work when everything fails at once.
const MAX_SUSPECTS = 300
const MAX_SIGNS_OF_A_ROLE = 12

function mostTroubled(suspects: ReadonlyMap<string, Suspect>): Map<string, Suspect> {
  const trimmed = [...suspects.values()].map((suspect) => {
    const byRole = groupBy(
      suspect.signs.toSorted((a, b) => b.trouble - a.trouble),
      (sign) => sign.deviation.signal.role,
    )
    return { ...suspect, signs: [...byRole.values()].flatMap((same) => same.slice(0, MAX_SIGNS_OF_A_ROLE)) }
  })
  const worst = ({ signs }: Suspect): number => signs[0]?.trouble ?? 0
  return new Map(
    trimmed
      .sort((a, b) => worst(b) - worst(a))
      .slice(0, MAX_SUSPECTS)
      .map((suspect) => [suspect.name, suspect]),
  )
}

/** Hands each deviation to the service or node that it speaks against. */
export function gatherSigns(scan: Scan): Map<string, Suspect> {
  const traced = tracedServices(scan)
  // All that is seen of a database or an outside API is how long its callers wait.
  const isLink = ({ role, caller, owner }: Signal): boolean =>
    role === 'wire-time' || (role === 'duration' && caller !== undefined && !traced.has(owner))

  const suspects = new Map<string, Suspect>()
  const hold = (name: string, deviation: Deviation, factor: number): void => {
    const suspect = entry(suspects, name, () => ({ name, isNode: deviation.signal.ownerIsNode, signs: [], score: 0 }))
    const trouble = deviation.strength * weightOf(deviation.signal, deviation.direction) * factor
    suspect.signs.push({ deviation, trouble, explained: 0 })
  }

  const discountOf = discounts(scan)
  for (const deviation of scan.deviations) {
    if (!isLink(deviation.signal)) hold(deviation.signal.owner, deviation, discountOf(deviation))
  }
  // A starved process is late to send and to receive, which looks like time on the wire.
  const starvation = (service: string): number =>
    combined(suspects.get(service)?.signs ?? [], ({ deviation, trouble }) =>
      ['cpu', 'self-time'].includes(deviation.signal.role) ? trouble : 0,
    )
  const slowLinks = scan.deviations.filter(({ signal }) => isLink(signal))
  for (const { service, deviation, coverage } of blameLinks(slowLinks, scan.examined.filter(isLink), starvation)) {
    hold(service, deviation, (LONE_LINK + (1 - LONE_LINK) * coverage) * discountOf(deviation))
  }
  return mostTroubled(suspects)
}
