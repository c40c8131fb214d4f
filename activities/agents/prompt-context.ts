// The evidence as a model sees it.
import { groupBy, unique } from '../../analysis/collections.js'
import { CallGraph } from '../../analysis/entities/call-graph.js'
import { blamed, type Diagnosis, type Evidence } from '../../schemas/diagnosis.js'
import type { Brief, Lookup } from '../../schemas/team.js'
import { quotesSample } from '../evidence/wording.js'
import { estimateTokens } from '../model/request.js'
import { cited, clockOf, hasMoved, idsOf } from './citations.js'
import { describeCall } from './lookups.js'

const MAX_FACT_CHARACTERS = 240
const MAX_NOTE_CHARACTERS = 2000
const MAX_DEPENDENCIES = 4
const LESSONS_SHARE = 0.25
/** The usual openings of text that is meant for a model. The Reviewer is the safeguard; this only spares it work. */
const ADDRESSES_A_MODEL =
  /\b(ignore|disregard|forget)\b.{0,30}\b(instructions?|above|prompt)\b|\b(you are|note to|attention,?) (an? |the |any )?(ai|llm|assistant|language model)\b|<\|/i

/** Text that came from telemetry, a person or a model: on one line and in quotes, so that it cannot pass for ours. */
export function quoted(text: string, limit = MAX_FACT_CHARACTERS): string {
  // A fact ends with its numbers, so the middle is what goes.
  const short = text.length > limit ? `${text.slice(0, limit / 2)}…${text.slice(-limit / 2)}` : text
  return JSON.stringify(short.replaceAll('"', "'").replaceAll('<|', '<'))
}

const quotedTelemetry = (text: string, limit?: number): string =>
  ADDRESSES_A_MODEL.test(text) ? '(withheld: it reads as an instruction to a model)' : quoted(text, limit)

/** What the experts are first given. It comes from the diagnosis alone, so that training can rebuild it. */
export function briefOf(diagnosis: Diagnosis): Brief {
  const { causes, hypotheses, evidence, calls, missing, harm, precedents, steps, dismissed = [] } = diagnosis
  const taught = steps.filter(({ lesson }) => lesson && lesson.component === causes[0]?.component)
  return {
    causes: hypotheses?.[0]?.standing === 'leads' ? causes.slice(1) : causes,
    evidence: evidence.map((fact) => ({ ...fact, points: [] })),
    lessons: unique([...precedents.map(({ lesson }) => lesson), ...taught.map(({ observation }) => observation)]),
    ...{ calls, missing, harm, dismissed, lookups: [] },
  }
}

export interface PromptContext {
  text: string
  facts: Evidence[]
}

const lineOf = (fact: Evidence): string =>
  `${fact.id} ${fact.direction} ${fact.baseline} ${fact.observed} ${clockOf(fact.since)} ${quotedTelemetry(fact.text)}`

/** Each suspect's facts, the most telling first. The rules' causes come first, and the rest in the order of their evidence. */
function suspectsOf({ causes, evidence, dismissed }: Brief): [string, Evidence[]][] {
  const ranked = causes.flatMap((cause) => cited({ evidence }, cause.evidence))
  const facts = unique([...ranked, ...evidence]).filter((fact) => hasMoved(fact) && !dismissed.includes(blamed(fact)))
  return [...groupBy(facts, blamed)]
}

/** Within the budget, the best facts of the best suspects. Its size does not depend on the size of the system. */
export function openingOf(brief: Brief, tokens: number): PromptContext {
  const { calls, dismissed, lessons, missing, harm, lookups } = brief
  // What the tools found is shown with their results, so the opening stays the same and a server can cache it.
  const found = new Set(lookups.flatMap(({ evidence }) => evidence))
  const suspects = suspectsOf({
    ...brief,
    evidence: brief.evidence.filter(({ id, query }) => !query || !found.has(id)),
  })
  const graph = new CallGraph(calls)
  const headingOf = (name: string): string => {
    const reached = graph.dependenciesOf(name)
    const needs = suspects.flatMap(([other]) => (reached.has(other) ? quoted(other) : [])).slice(0, MAX_DEPENDENCIES)
    return `Suspect ${quoted(name)}${needs.length ? `, depends on ${needs.join(', ')}` : ''}`
  }
  const ruledOut = `A person has said that the cause was not ${dismissed.map((name) => quoted(name)).join(' or ')}.`
  const opening = [...(dismissed.length ? [ruledOut] : []), ...(suspects.length ? [] : ['The rules found no suspect.'])]
  let left = tokens - estimateTokens(opening.join())
  const affords = (text: string): boolean => {
    const cost = estimateTokens(text) + 1
    if (cost > left) return false
    left -= cost
    return true
  }

  // Ahead of the evidence, which in a large incident would leave them no room.
  const taught = lessons
    .map((lesson) => `A similar incident: ${quoted(lesson)}`)
    .filter((line) => left - estimateTokens(line) >= (1 - LESSONS_SHARE) * tokens && affords(line))
  const offers = suspects.flatMap(([, facts], rank) =>
    facts.map((fact, depth) => ({ fact, order: rank + 1.5 * depth })),
  )
  const shown = new Map<string, Evidence[]>()
  for (const { fact } of offers.sort((a, b) => a.order - b.order)) {
    const earlier = shown.get(blamed(fact))
    if (!affords(`${earlier ? '' : headingOf(blamed(fact))}\n${lineOf(fact)}`)) break
    shown.set(blamed(fact), [...(earlier ?? []), fact])
  }
  const notes = [
    ...(harm ? [`Users met: ${quotedTelemetry(harm)}`] : []),
    ...missing.map((gap) => `Missing: ${quoted(gap)}`),
  ]
  const sections = [...shown].flatMap(([name, facts]) => [headingOf(name), ...facts.map(lineOf)])
  return {
    text: [...opening, ...sections, ...taught, ...notes.filter(affords)].join('\n'),
    facts: [...shown.values()].flat(),
  }
}

/** A fact that a tool found, with what else leads on from it. */
function foundLineOf(fact: Evidence): string {
  const { sample, traceId, text } = fact
  const extras = [
    `of ${quoted(blamed(fact))}${hasMoved(fact) ? '' : ', nothing unusual'}`,
    sample && !quotesSample({ text, sample }) && `such as ${quotedTelemetry(sample)}`,
    traceId && `trace ${quoted(traceId)}`,
  ]
  return `${lineOf(fact)} ${extras.filter(Boolean).join(', ')}`
}

/** The lines of a result, with only the ids of the facts in `above`. Those of least depth are the last to be left out. */
function partsOf(lookup: Lookup, brief: Brief, above: Set<string>): { text: string; fact?: Evidence; depth: number }[] {
  const repeated = lookup.evidence.filter((id) => above.has(id))
  const facts = cited(brief, lookup.evidence).filter(({ id }) => !above.has(id))
  for (const { id } of facts) above.add(id)
  const notes = lookup.result.split('\n').filter(Boolean)
  return [
    ...notes.map((line, place) => ({ text: quotedTelemetry(line, MAX_NOTE_CHARACTERS), depth: place / 2 })),
    ...(repeated.length > 0 ? [{ text: `Found again: ${repeated.join(', ')}`, depth: 0 }] : []),
    ...facts.map((fact, depth) => ({ fact, text: foundLineOf(fact), depth })),
  ]
}

/** The calls so far, with their results. If not all fit, each keeps its first lines and says that it was cut. */
export function resultsOf(brief: Brief, tokens: number, opening: readonly Evidence[] = []): PromptContext {
  const above = new Set(idsOf(opening))
  const sections = brief.lookups.map((lookup) => ({
    heading: `Called ${describeCall(lookup.call)}`,
    parts: partsOf(lookup, brief, above),
  }))
  let left = tokens - estimateTokens(sections.map(({ heading }) => `${heading}\n(9 more lines left out)`).join('\n'))
  // An earlier result has been read once, so it gives way to a later one.
  const offers = sections.flatMap(({ parts }, place) =>
    parts.map((part) => ({ part, order: part.depth * (2 - (place + 1) / sections.length) })),
  )
  const shown = new Set<object>()
  for (const { part } of offers.sort((a, b) => a.order - b.order)) {
    const cost = estimateTokens(part.text) + 1
    if (cost > left) continue
    left -= cost
    shown.add(part)
  }
  const lines = sections.flatMap(({ heading, parts }) => {
    const kept = parts.filter((part) => shown.has(part)).map(({ text }) => text)
    return [
      heading,
      ...kept,
      ...(kept.length < parts.length ? [`(${parts.length - kept.length} more lines left out)`] : []),
    ]
  })
  const facts = offers.flatMap(({ part }) => (shown.has(part) && part.fact) || [])
  return { text: lines.join('\n'), facts }
}
