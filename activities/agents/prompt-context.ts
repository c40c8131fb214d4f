import { CallGraph } from '../../analysis/entities/call-graph.js'
import type { Candidate } from '../../schemas/case-file.js'
import { blamed, type Evidence } from '../../schemas/diagnosis.js'
import type { Brief } from '../../schemas/team.js'
import { estimateTokens } from '../model/request.js'
import { clockOf } from './quotations.js'

const MAX_QUOTED_CHARACTERS = 240
const MAX_DEPENDENCIES = 4
const LESSONS_SHARE = 0.25

/** Text that came from telemetry, a person or a model: on one line and in quotes, so that it cannot pass for ours. */
export function quoted(text: string): string {
  const half = MAX_QUOTED_CHARACTERS / 2
  // A fact ends with its numbers, so the middle is what goes.
  const short = text.length > MAX_QUOTED_CHARACTERS ? `${text.slice(0, half)}…${text.slice(-half)}` : text
  return JSON.stringify(short.replaceAll('"', "'").replaceAll('<|', '<'))
}

/** The evidence as every expert sees it. */
export interface PromptContext {
  text: string
  suspects: string[]
  facts: Evidence[]
}

const lineOf = ({ id, direction, since, text }: Evidence): string =>
  `${id} ${direction} ${clockOf(since)} ${quoted(text)}`

/** Each suspect's facts, the most telling first, and then what the SOPs found. */
function factsOf(candidate: Candidate, evidence: readonly Evidence[]): Evidence[] {
  const place = ({ id }: Evidence): number => (candidate.evidence.indexOf(id) + 1 || evidence.length) - 1
  return evidence.filter((item) => blamed(item) === blamed(candidate)).sort((a, b) => place(a) - place(b))
}

/** Within the budget, the best facts of the best suspects. Its size does not depend on the size of the system. */
export function promptContextOf({ caseFile, findings, dismissed, lessons }: Brief, tokens: number): PromptContext {
  const ranked = findings.root.roots.flatMap(({ component }) =>
    caseFile.candidates.filter((candidate) => candidate.component === component),
  )
  const candidates = [...new Set([...ranked, ...caseFile.candidates])]
  const graph = new CallGraph(caseFile.calls)
  const headingOf = (name: string): string => {
    const reached = graph.dependenciesOf(name)
    const needs = candidates.map(blamed).filter((other) => reached.has(other))
    return `Suspect ${quoted(name)}${needs.length ? `, depends on ${needs.slice(0, MAX_DEPENDENCIES).map(quoted).join(', ')}` : ''}`
  }
  const opening = dismissed.length
    ? [`A person has said that the cause was not ${dismissed.map(quoted).join(' or ')}.`]
    : []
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
  const offers = candidates.flatMap((candidate, rank) =>
    factsOf(candidate, caseFile.evidence).map((fact, depth) => ({ fact, order: rank + 1.5 * depth })),
  )
  const shown = new Map<string, Evidence[]>()
  for (const { fact } of offers.sort((a, b) => a.order - b.order)) {
    const earlier = shown.get(blamed(fact))
    if (!affords(`${earlier ? '' : headingOf(blamed(fact))}\n${lineOf(fact)}`)) break
    shown.set(blamed(fact), [...(earlier ?? []), fact])
  }
  const notes = [...taught, ...caseFile.missing.map((gap) => `Missing: ${gap}`).filter(affords)]
  const sections = [...shown].flatMap(([name, facts]) => [headingOf(name), ...facts.map(lineOf)])
  return {
    text: [...opening, ...sections, ...notes].join('\n'),
    suspects: [...shown.keys()],
    facts: [...shown.values()].flat(),
  }
}
