import { best, groupBy, sumOf } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Signal } from '../series/signal.js'

/** A slow link could be the fault of either end. */
export interface LinkBlame {
  deviation: Deviation
  service: string
  /** The share of that service's links that are slow too. */
  coverage: number
}

const endsOf = (signal: Signal): string[] => [signal.owner, signal.caller ?? signal.owner]

/**
 * A fault in a service's network or runtime slows nearly all its links, or all the inbound ones, whereas its neighbours
 * keep some quick links. So the service that best covers the slow links takes them, and so on until none is left.
 */
export function blameLinks(
  slow: readonly Deviation[],
  links: readonly Signal[],
  ownTrouble: (service: string) => number,
): LinkBlame[] {
  const linksAt = groupBy(
    links.flatMap((link) => endsOf(link).map((service) => ({ service, link }))),
    ({ service }) => service,
  )
  const strengths = new Map(slow.map((deviation) => [deviation.signal.key, deviation.strength]))
  const coverageOf = (service: string): number => {
    const all = (linksAt.get(service) ?? []).map(({ link }) => link)
    const peak = Math.max(...all.map((link) => strengths.get(link.key) ?? 0))
    const share = (some: Signal[]): number =>
      sumOf(some, (link) => Math.min(1, (2 * (strengths.get(link.key) ?? 0)) / peak)) / Math.max(1, some.length)
    return Math.max(share(all), 0.9 * share(all.filter((link) => link.owner === service)))
  }

  const blames: LinkBlame[] = []
  let remaining = [...slow]
  while (remaining.length > 0) {
    const at = (service: string): Deviation[] => remaining.filter(({ signal }) => endsOf(signal).includes(service))
    const fit = (service: string): number =>
      coverageOf(service) * sumOf(at(service), (link) => link.strength) * (1 + ownTrouble(service))
    const service = best(new Set(remaining.flatMap(({ signal }) => endsOf(signal))), fit) ?? ''
    const taken = at(service)
    const coverage = coverageOf(service)
    blames.push(...taken.map((deviation) => ({ deviation, service, coverage })))
    remaining = remaining.filter((deviation) => !taken.includes(deviation))
  }
  return blames
}
