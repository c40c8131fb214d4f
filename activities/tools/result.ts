import { createHash } from 'node:crypto'
import { blamed, type Evidence } from '../../schemas/diagnosis.js'
import { isNormal, type ToolResult } from '../../schemas/tools.js'
import { NO_BASELINE, quote } from './facts.js'
import type { Answer, Fact } from './tool.js'

/** Room for the line that says what was left out. */
const FOOTER_CHARACTERS = 80
/** A text that has this much of a sample's end has not cut it short. */
const SAMPLE_ENDING = 30
const WEAK = 0.2

function idOf({ modality, component, signal, key, role, text, since }: Fact): string {
  const identity = JSON.stringify([modality, component, signal, key, role, text, since])
  return `t${createHash('sha256').update(identity).digest('hex').slice(0, 7)}`
}

/** Telemetry must not be able to begin a line of its own. */
const oneLine = (text: string): string => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ').trimEnd()

function stateOf(fact: Evidence): string {
  const { shape, direction, since, strength, modality } = fact
  if (shape === NO_BASELINE) return shape
  if (isNormal(fact)) return modality === 'event' ? 'no sign of trouble' : 'no clear move'
  if (modality === 'event') return `at ${since.slice(11, 19)}`
  return `${direction} since ${since.slice(11, 19)}${strength < WEAK ? ', a weak sign' : ''}`
}

/** A fact as a model reads it. */
export function describeFact(fact: Evidence): string {
  const { id, component, role, sample, traceId } = fact
  const who = component === blamed(fact) ? component : `${blamed(fact)} (pod ${component})`
  const text = oneLine(fact.text)
  const ending = sample?.replace(/\s+/g, ' ').trim().slice(-SAMPLE_ENDING) ?? ''
  const isQuoted = !sample || text.includes(ending) || text.includes(quote(sample))
  const extras = [!isQuoted && `in full: ${quote(sample)}`, traceId && `trace ${traceId}`].filter(Boolean)
  return oneLine(`[${id}] ${who}, ${role}, ${stateOf(fact)}: ${[text, ...extras].join('; ')}`)
}

/** The first lines that fit. A first line that is too long is cut. */
function within(lines: readonly string[], characters: number): string[] {
  const kept: string[] = []
  let room = characters
  for (const line of lines) {
    if (line.length >= room) return kept.length || room < 2 ? kept : [`${line.slice(0, room - 2)}…`]
    kept.push(line)
    room -= line.length + 1
  }
  return kept
}

const lengthOf = (lines: readonly string[]): number => lines.reduce((sum, line) => sum + line.length + 1, 0)

/** Gives the facts their ids, and cuts the answer to a size. Notes and facts each have at least half of the room. */
export function resultOf(
  query: string,
  header: string,
  { notes = [], facts = [], more = 0 }: Answer,
  degraded: string[],
  maxCharacters: number,
): ToolResult {
  const evidence = [...new Map(facts.map((fact) => [idOf(fact), fact]))].map(([id, fact]) => ({ ...fact, id, query }))
  const top = [header, ...degraded].filter(Boolean).map(oneLine)
  const [allNotes, allFacts] = [notes.filter(Boolean).map(oneLine), evidence.map(describeFact)]
  const room = maxCharacters - lengthOf(top) - FOOTER_CHARACTERS
  const shownFacts = within(allFacts, Math.max(room / 2, room - lengthOf(allNotes)))
  const shownNotes = within(allNotes, room - lengthOf(shownFacts))
  const leftOut = [
    [allNotes.length - shownNotes.length, 'lines'],
    [allFacts.length - shownFacts.length + more, 'facts'],
  ].flatMap(([count, what]) => (count ? `${count} more ${what}` : []))
  const footer = leftOut.length ? [`Left out: ${leftOut.join(' and ')}. Narrow the query.`] : []
  const text = [...top, ...shownNotes, ...shownFacts, ...footer].join('\n')
  return { query, text, evidence: evidence.slice(0, shownFacts.length), degraded }
}
