import { InputError } from '../../schemas/errors.js'

/** A question from which the pieces are taken out as they are understood, so that no piece is read twice. */
export class Question {
  constructor(public rest: string) {}

  /** Blanks each match, which keeps the positions of what is left. */
  take<Piece>(pattern: RegExp, read: (match: RegExpExecArray) => Piece): Piece[] {
    const matches = [...this.rest.matchAll(pattern)]
    this.rest = this.rest.replace(pattern, (text) => '·'.repeat(text.length))
    return matches.map(read)
  }
}

export function unclear(problem: string, remedy: string): InputError {
  return new InputError(`${problem}; ${remedy}`)
}

const NUMBER_WORDS = 'one two three four five six seven eight nine ten'.split(' ')
const OTHER_AMOUNTS: Record<string, number> = { fifteen: 15, twenty: 20, thirty: 30, forty: 40, sixty: 60, ninety: 90 }

/** A pattern for what `amountOf` reads. */
export const AMOUNT = `(?:\\d+(?:\\.\\d+)?|${[...NUMBER_WORDS, ...Object.keys(OTHER_AMOUNTS)].join('|')})`

export function amountOf(text: string): number {
  const word = text.toLowerCase()
  return NUMBER_WORDS.indexOf(word) + 1 || (OTHER_AMOUNTS[word] ?? Number(word))
}
