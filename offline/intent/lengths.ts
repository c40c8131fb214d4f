import { AMOUNT, amountOf, type Question } from './question.js'

/** A length of time, and how the question ties it to a moment. */
export interface Length {
  index: number
  ms: number
  tie: 'last' | 'ago' | 'before' | 'around' | 'after'
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const UNIT = '(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)'
const LENGTH = `(?:(half an? |half[ -])|(${AMOUNT})[ -]?|an? |(?<=(?:last|past|previous|the) ))${UNIT}\\b`

// A length with none of these words, as in "latency rose to 5 s", says nothing about the range.
const TIES: [Length['tie'], string][] = [
  ['before', `\\b(?:last )?${LENGTH} (?:before|up to|leading up to|until|ending at)\\b(?! yesterday)`],
  ['after', `\\b${LENGTH} (?:after|from|following|starting)\\b`],
  ['around', `\\b${LENGTH} (?:around|either side of)\\b`],
  ['last', `\\b(?:last|past|previous) ${LENGTH}`],
  ['ago', `\\b${LENGTH}(?<!days?) ago\\b`],
  ['after', `\\b(?:for|lasting|lasted) (?:about |the next )?${LENGTH}`],
]

const COMPOUND =
  /\b(\d+) ?(?:h|hrs?|hours?) ?(?:and )?(\d+) ?(?:m|mins?|minutes?)\b|(?<=(?:last|past|for) )(\d+)h(\d+)\b/gi

/** Writes "1h30m" as "90 minutes", or it would pass for a time of day. */
export function inOneUnit(text: string): string {
  return text.replace(COMPOUND, (length) => {
    const [hours = 0, minutes = 0] = length.match(/\d+/g)?.map(Number) ?? []
    return `${60 * hours + minutes} minutes`
  })
}

export function takeLengths(question: Question): Length[] {
  return TIES.flatMap(([tie, pattern]) =>
    question.take(new RegExp(pattern, 'gi'), ({ index, 1: half, 2: amount = '1', 3: unit = '' }) => {
      const unitMs = UNIT_MS[unit.charAt(0).toLowerCase()] ?? Number.NaN
      return { index, tie, ms: Math.round((half ? 0.5 : amountOf(amount)) * unitMs) }
    }),
  )
}
