import type { CaseFile } from '../../schemas/case-file.js'
import { blamed, type Evidence, type Mistake } from '../../schemas/diagnosis.js'

/** Room for a model that rounds. */
const TOLERANCE = 0.05
export const EVIDENCE_ID = /\be\d+\b/g
const DATE = /\b\d{4}-\d\d-\d\dT?/g
const TIME = /(?<![\d:])\d\d?:\d\d(?::\d\d)?(?:\.\d+)?/g
const NUMBER = /(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?/g
const LIST_MARK = /(?:^|(?<=[.:] )|\n)\d[.)] |\b(?:step|rank(?:ed)?) \d\b|#\d\b/gi
/** A word that could only be the name of a component. "Cross-service" and its like are prose. */
const NAME_LIKE =
  /\b(?!(?:micro|cross|inter|intra|per|multi|single)-?service)[a-z][\w-]*(?:service|[-_](?:db|svc|api|\d\w*))\b/gi

export const clockOf = (time: string): string => new Date(time).toISOString().slice(11, 19)

const numbersIn = (text: string): number[] =>
  (text.match(NUMBER) ?? []).map((digits) => Number(digits.replaceAll(',', '')))

/** The readings as shown and as stored, and the changes between them that a reader would work out. */
function figuresOf({ text, baseline, observed }: Evidence): number[] {
  const shown = numbersIn(text)
  const [from = 0, to = 0] = shown.slice(-2)
  const changes = [to - from, observed - baseline, observed / baseline, baseline / observed]
  return [...shown, baseline, observed, ...changes, 100 * (observed / baseline - 1)]
    .filter(Number.isFinite)
    .map(Math.abs)
}

/** The seconds and minutes between any two onsets. */
function leadsAmong(facts: readonly Evidence[]): number[] {
  const seconds = facts.map(({ since }) => Date.parse(since) / 1000)
  return seconds.flatMap((a) => seconds.filter((b) => b > a).flatMap((b) => [b - a, (b - a) / 60]))
}

const escaped = (text: string): string => text.replace(/[^\w\s]/g, '\\$&')
const asWord = (name: string): RegExp => new RegExp(`(?<![\\w-])${escaped(name)}(?![\\w-])`, 'gi')

/** The evidence of every component that the text names. */
export function factsOfNamed(text: string, { evidence }: CaseFile): Evidence[] {
  return evidence.filter((item) => asWord(blamed(item)).test(text) || asWord(item.component).test(text))
}

/** Why a claim is refused. `error` goes back to the expert. */
export interface Refusal {
  error: string
  mistake?: Mistake
}

export const unsupported = (error: string): Refusal => ({ error, mistake: 'unsupported' })
export const wrongTime = (error: string): Refusal => ({ error, mistake: 'wrongTime' })

/** Why the text cannot stand: it quotes an id, a name, a time or a number that `facts` and the ids in it do not hold. */
export function misquotation(
  text: string,
  facts: readonly Evidence[],
  caseFile: Pick<CaseFile, 'evidence' | 'calls'>,
): Refusal | undefined {
  const { evidence, calls } = caseFile
  const names = [...evidence.flatMap((item) => [item.component, blamed(item)]), ...calls.flatMap(Object.values)]
  const prose = [...new Set<string>(names)]
    .sort((a, b) => b.length - a.length)
    .reduce((rest, name) => rest.replace(asWord(name), ' '), text)

  const ids: string[] = prose.match(EVIDENCE_ID) ?? []
  const unknownId = ids.find((id) => !evidence.some((item) => item.id === id))
  if (unknownId) return unsupported(`there is no evidence ${unknownId}`)
  const written = [...names, ...evidence.map((item) => item.text)].join('\n').toLowerCase()
  const invented = prose.match(NAME_LIKE)?.find((word) => !written.includes(word.toLowerCase()))
  if (invented) return unsupported(`there is no component "${invented}"`)

  const quotable = [...facts, ...evidence.filter((item) => ids.includes(item.id))]
  const clocks = quotable.map((item) => clockOf(item.since))
  const undated = prose.replace(DATE, ' ')
  const isKnown = (time: string): boolean =>
    clocks.some((clock) => clock.startsWith(time.replace(/\..*/, '').replace(/^\d:/, '0$&')))
  const unknownTime = undated.match(TIME)?.find((time) => !isKnown(time))
  if (unknownTime) return wrongTime(`the time ${unknownTime} is not in the cited evidence`)

  const figures = [...quotable.flatMap(figuresOf), ...leadsAmong(quotable)]
  const wrongNumber = numbersIn(undated.replace(TIME, ' ').replace(LIST_MARK, ' ')).find(
    (number) => !figures.some((figure) => Math.abs(number - figure) <= TOLERANCE * figure),
  )
  return wrongNumber === undefined ? undefined : unsupported(`the number ${wrongNumber} is not in the cited evidence`)
}
