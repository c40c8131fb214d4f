import { best, entry, sumOf } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Signal } from '../series/signal.js'

/** Slow inbound links alone are a little less telling than all links being slow. */
const INBOUND_ONLY = 0.9

/** A slow link could be the fault of either end. */
export interface LinkBlame {
  deviation: Deviation
  service: string
  /** The share of that service's links that are slow too. */
  coverage: number
}

function byEnd<Link>(links: readonly Link[], signalOf: (link: Link) => Signal): Map<string, Link[]> {
  const ends = new Map<string, Link[]>()
  for (const link of links) {
    const { owner, caller = owner } = signalOf(link)
    for (const service of new Set([owner, caller])) entry(ends, service, () => []).push(link)
  }
  return ends
}

/**
 * A fault in a service's network or runtime slows nearly all its links, or all the inbound ones, whereas its neighbours
 * keep some quick links. So the service that best covers the slow links takes them, and so on until none is left.
 * `suspicion`, from 0 to 1, is what else speaks against a service.
 */
export function blameLinks(
  slow: readonly Deviation[],
  links: readonly Signal[],
  suspicion: (service: string) => number,
): LinkBlame[] {
  const allAt = byEnd(links, (link) => link)
  const ends = [...byEnd(slow, ({ signal }) => signal)].map(([service, own]) => {
    const peak = own.reduce((most, { strength }) => Math.max(most, strength), 0)
    const slowShare = (counts: (link: Signal) => boolean): number =>
      sumOf(own, ({ signal, strength }) => (counts(signal) ? Math.min(1, (2 * strength) / peak) : 0)) /
      Math.max(1, allAt.get(service)?.filter(counts).length ?? 0)
    const coverage = Math.max(
      slowShare(() => true),
      INBOUND_ONLY * slowShare((link) => link.owner === service),
    )
    return { service, own, coverage, fit: coverage * (1 + suspicion(service)) }
  })

  const blames = new Map<Deviation, LinkBlame>()
  const unclaimed = (own: Deviation[]): Deviation[] => own.filter((deviation) => !blames.has(deviation))
  while (blames.size < slow.length) {
    const end = best(ends, ({ own, fit }) => fit * sumOf(unclaimed(own), (link) => link.strength))
    if (!end) break
    for (const deviation of unclaimed(end.own))
      blames.set(deviation, { deviation, service: end.service, coverage: end.coverage })
  }
  return [...blames.values()]
}
