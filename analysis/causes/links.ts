import type { Signal } from '../../schemas/series.js'
import { best, entry, groupBy, sumOf } from '../collections.js'
import type { Scan } from '../deviations/scan.js'
import type { Topology } from '../entities/topology.js'
import type { Finding } from '../findings/rule.js'
import { hasRole } from '../signals/roles.js'
import { keyOf } from '../summaries/merge.js'
import { WEIGHTS } from '../weights.js'
import { episodesOf, overlap } from './order.js'
import { combined } from './suspect.js'

/** Slow inbound links alone are a little less telling than all links being slow. */
const INBOUND_ONLY = 0.9

/** The calls from one entity to another, and the findings that say they are slow. */
interface Link {
  callee: string
  caller: string
  findings: Finding[]
  strength: number
}

const pairOf = ({ caller = '', entity }: Signal): string => keyOf(caller, entity)

/**
 * A slow link could be the fault of either end. A fault in a service's network or runtime slows nearly all its links, or
 * all the inbound ones, whereas its neighbours keep some quick links. So the service that best covers the slow links
 * takes them, and so on until none is left. Links that were slow at different times are settled apart.
 */
export function blameLinks(findings: readonly Finding[], { examined }: Scan, topology: Topology): void {
  // All that spans show of a database or an outside API is how long its callers wait.
  const isLink = ({ role, caller, entity }: Signal): boolean =>
    role === 'wire-time' || (role === 'duration' && caller !== undefined && !topology.isTraced(entity))
  const links = findings.filter(({ deviation }) => isLink(deviation.signal))
  const starving = findings.filter(({ deviation }) => hasRole(deviation.signal, 'cpu', 'self-time'))
  const signals = links.length ? examined.filter(isLink) : []
  for (const episode of episodesOf(links)) {
    const starved = starving.filter((one) => episode.some(({ deviation }) => overlap(one.deviation, deviation)))
    blameEnds(episode, starved, signals, topology)
  }
}

function blameEnds(episode: Finding[], starved: Finding[], signals: Signal[], topology: Topology): void {
  const slow = groupBy(episode, ({ deviation }) => pairOf(deviation.signal))
  const linksAt = new Map<string, Link[]>()
  for (const [pair, [{ caller = '', entity: callee } = {} as Signal]] of groupBy(signals, pairOf)) {
    const own = slow.get(pair) ?? []
    const link = {
      caller,
      callee,
      findings: own,
      strength: Math.max(0, ...own.map(({ deviation }) => deviation.strength)),
    }
    for (const end of [callee, caller]) entry(linksAt, end, () => []).push(link)
  }
  const byEntity = groupBy(starved, ({ entity }) => entity)
  const ends = [...linksAt].flatMap(([id, links]) => {
    const peak = Math.max(...links.map((link) => link.strength))
    if (peak === 0) return []
    const slowShare = (some: Link[]): number =>
      sumOf(some, (link) => Math.min(1, (2 * link.strength) / peak)) / Math.max(1, some.length)
    const coverage = Math.max(slowShare(links), INBOUND_ONLY * slowShare(links.filter((link) => link.callee === id)))
    // A starved process is late to send and to receive, which looks like time on the wire.
    const starvation = combined(byEntity.get(id) ?? [], ({ trouble }) => trouble)
    // One slow database is the database's doing, even where its caller has no other link.
    const isLoneCaller = links
      .filter((link) => link.strength > 0)
      .every((link, _, all) => all.length === 1 && link.caller === id && !topology.isTraced(link.callee))
    return isLoneCaller ? [] : { id, links, coverage, fit: coverage * (1 + starvation) }
  })
  const taken = new Set<Link>()
  const left = (links: Link[]): Link[] => links.filter((link) => link.strength > 0 && !taken.has(link))
  for (;;) {
    const end = best(ends, ({ links, fit }) => fit * sumOf(left(links), (link) => link.strength))
    if (!end || left(end.links).length === 0) return
    for (const link of left(end.links)) {
      taken.add(link)
      for (const finding of link.findings) {
        if (finding.entity !== end.id)
          finding.failure = { family: 'network', type: 'network delay', reason: 'network-delay' }
        finding.entity = end.id
        finding.trouble *= WEIGHTS.loneLink + (1 - WEIGHTS.loneLink) * end.coverage
      }
    }
  }
}
