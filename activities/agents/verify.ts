// The Reviewer's check of what a model says. It reads fields, and never prose.
import { familiesShownBy } from '../../analysis/findings/findings.js'
import { blamed, type Evidence, type Mistake } from '../../schemas/diagnosis.js'
import type { Brief, Citation, Claim } from '../../schemas/team.js'
import { cited, clockOf, hasMoved, idsOf } from './citations.js'

/** Room for a model that rounds. */
const TOLERANCE = 0.05
const NUMBER = /(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?/g

/** Why a claim is refused. `error` goes back to the expert, so it is exact. */
export interface Refusal {
  error: string
  mistake?: Mistake
}

const unsupported = (error: string): Refusal => ({ error, mistake: 'unsupported' })
const isNear = (said: number, truth: number): boolean => Math.abs(said - truth) <= TOLERANCE * Math.abs(truth)

/** The numbers may be as stored, or as the text gives them, in its units and its order. */
function hasNumbers(fact: Evidence, { baseline = Number.NaN, observed = Number.NaN }: Citation): boolean {
  if (isNear(baseline, fact.baseline) && isNear(observed, fact.observed)) return true
  const written = (fact.text.match(NUMBER) ?? []).map((digits) => Number(digits.replaceAll(',', '')))
  return written.some((number, place) => isNear(baseline, number) && isNear(observed, written[place + 1] ?? Number.NaN))
}

export function checkCitations(citations: readonly Citation[], brief: Pick<Brief, 'evidence'>): Refusal | undefined {
  for (const citation of citations) {
    const { id, direction, baseline, observed } = citation
    const [fact] = cited(brief, [id])
    if (!fact) return unsupported(`there is no evidence ${id}`)
    if (fact.direction !== direction) return unsupported(`${id} went ${fact.direction}, not ${direction}`)
    if (!hasNumbers(fact, citation))
      return unsupported(`${id} went from ${fact.baseline} to ${fact.observed}, not from ${baseline} to ${observed}`)
  }
  return undefined
}

/** The cited evidence that shows a change in the claim's own entity. An object may be at fault, as with a wrong port, and show none. */
export function signsOf({ component, evidence }: Claim, brief: Pick<Brief, 'evidence'>): Evidence[] {
  const facts = cited(brief, [...new Set(evidence.map(({ id }) => id))])
  return facts.filter(
    (fact) => (hasMoved(fact) || fact.role === 'object') && [blamed(fact), fact.component].includes(component),
  )
}

/** A line or an event can tell of any kind of failure. A measurement shows only some. */
function checkFamily({ family = 'unknown' }: Claim, signs: Evidence[], { causes }: Brief): Refusal | undefined {
  const shows = ({ id, modality, role, sample }: Evidence): boolean =>
    modality === 'event' ||
    sample !== undefined ||
    familiesShownBy(role).includes(family) ||
    causes.some((cause) => cause.family === family && cause.evidence[0] === id)
  if (family === 'unknown' || signs.some(shows)) return undefined
  return unsupported(`${idsOf(signs).join(', ')} is no sign of the family ${family}`)
}

function checkOnset({ startedAt }: Claim, signs: Evidence[]): Refusal | undefined {
  if (startedAt === undefined || signs.some(({ since }) => clockOf(since) === startedAt)) return undefined
  const times = signs.map(({ id, since }) => `${id} began at ${clockOf(since)}`)
  return { error: `no cited evidence began at ${startedAt}: ${times.join(', ')}`, mistake: 'wrongTime' }
}

/** Undefined if the claim holds. */
export function verify(claim: Claim, brief: Brief): Refusal | undefined {
  const { component, evidence } = claim
  const signs = signsOf(claim, brief)
  if ([component, ...signs.map(blamed)].some((name) => brief.dismissed.includes(name)))
    return { error: `a person has said that it was not ${component}` }
  if (evidence.length === 0) return unsupported('it cites no evidence')
  const refusal = checkCitations(evidence, brief)
  if (refusal) return refusal
  if (signs.length > 0) return checkFamily(claim, signs, brief) ?? checkOnset(claim, signs)
  const facts = cited(brief, [...new Set(evidence.map(({ id }) => id))])
  const shown = facts.map((fact) => `${fact.id} ${hasMoved(fact) ? `is about ${blamed(fact)}` : 'shows none'}`)
  return { error: `nothing cited shows a change in ${component}: ${shown.join(', ')}`, mistake: 'misattributed' }
}
