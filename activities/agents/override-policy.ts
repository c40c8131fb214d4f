import { CallGraph } from '../../analysis/entities/call-graph.js'
import { type Role, spreadOf } from '../../analysis/signals/roles.js'
import { WEIGHTS } from '../../analysis/weights.js'
import type { Candidate, CaseFile } from '../../schemas/case-file.js'
import { blamed, type Evidence, isBrief } from '../../schemas/diagnosis.js'
import { cited, isChange } from './citations.js'

/** Evidence that is weaker than this, or brief, cannot override the rules. */
const CLEAR_STRENGTH = 0.5
const MIN_WEIGHT = 0.5
/** The share of its rival's strength that a sign needs in order to win by coming first. */
const COMPARABLE = 0.7
/** Onsets that are closer than this may differ only by when a metric was scraped. */
const CLEAR_LEAD_MS = 90_000

const sinceMs = ({ since }: Evidence): number => Date.parse(since)
const isTrouble = (item: Evidence): boolean => (WEIGHTS.roles[item.role as Role] ?? 0) >= MIN_WEIGHT

export const isClear = (item: Evidence): boolean => isTrouble(item) && item.strength >= CLEAR_STRENGTH && !isBrief(item)

/** A resource that ran out, a restart, a change: what no dependency can pass on to its caller. */
const isOwn = (item: Evidence): boolean => isTrouble(item) && spreadOf(item.role) === 'none'

/**
 * Why `signs` are a better explanation than `rivals`, if they are. Unless a known call leads from the rivals to the
 * signs (`linked`), the signs must also be of comparable strength.
 */
export function advantage(signs: readonly Evidence[], rivals: readonly Evidence[], linked = false): string | undefined {
  const troubles = rivals.filter((item) => isTrouble(item) && !isChange(item))
  const rivalsBeganMs = Math.min(...troubles.map(sinceMs))
  const strongest = linked ? 0 : Math.max(0, ...troubles.map(({ strength }) => strength))
  for (const sign of signs.filter(isClear)) {
    const leadMs = rivalsBeganMs - sinceMs(sign)
    const isFirst = leadMs >= CLEAR_LEAD_MS && !isChange(sign) && sign.strength >= COMPARABLE * strongest
    if (isFirst && (isOwn(sign) || !rivals.some(isOwn))) return `${sign.id} began first`
    if (isOwn(sign) && !rivals.some(isOwn) && leadMs > -CLEAR_LEAD_MS && sign.strength >= strongest)
      return `${sign.id} is trouble of its own, where the other shows only symptoms`
  }
  return undefined
}

export interface Contest {
  won: boolean
  reason: string
}

/** Whether the evidence cited for a challenger tells it apart from the candidate that the rules put first. */
export function contest(challenger: Candidate, signs: Evidence[], leader: Candidate, caseFile: CaseFile): Contest {
  const [name, rival] = [blamed(challenger), blamed(leader)]
  const graph = new CallGraph(caseFile.calls)
  const upstream = graph.dependenciesOf(name).has(rival) ? rival : challenger.explainedBy
  // Symptoms often show first, so an earlier onset does not count for a possible symptom.
  const usable = upstream ? signs.filter(isOwn) : signs
  if (upstream && usable.length === 0)
    return { won: false, reason: `what is cited for ${name} may be a symptom of the trouble in ${upstream}` }
  const linked = graph.dependenciesOf(rival).has(name)
  if (!linked && graph.has(name) && graph.has(rival))
    return { won: false, reason: `${rival} does not depend on ${name}, so ${name} cannot account for its trouble` }
  const reason = advantage(usable, cited(caseFile, leader.evidence), linked)
  if (reason) return { won: true, reason }
  const needed = 'a strong sign that began clearly earlier, or trouble of its own where the other has only symptoms'
  return { won: false, reason: `nothing cited tells ${name} apart from ${rival}; that takes ${needed}` }
}
