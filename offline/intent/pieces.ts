import { DateTime } from 'luxon'
import type { Config } from '../../schemas/config/config.js'
import { parseTime } from '../../schemas/exact-time.js'
import { type Day, takeDays } from './days.js'
import { type Length, takeLengths } from './lengths.js'
import type { Question } from './question.js'
import { type TimeOfDay, takeTimesOfDay } from './times-of-day.js'
import { takeZone } from './zones.js'

export type Moment = TimeOfDay | { index: number; atMs: number }

/** What a question says about time. */
export interface Pieces {
  text: string
  zone: string
  today: DateTime
  moments: Moment[]
  days: Day[]
  length?: Length
}

const SECONDS = '(?::\\d\\d(?:\\.\\d+)?)'
const OFFSET = '(?:Z|[+-]\\d\\d:?\\d\\d(?!:))'
const WITH_OFFSET = new RegExp(
  `\\b\\d{4}-\\d\\d-\\d\\d(?:T\\d\\d:\\d\\d${SECONDS}?| \\d\\d:\\d\\d${SECONDS})${OFFSET}|\\b1\\d{9}(?:\\d{3})?\\b`,
  'g',
)

export function takePieces(
  question: Question,
  nowMs: number,
  input: Pick<Config['input'], 'timezone' | 'dateOrder'>,
): Pieces {
  const text = question.rest
  const stamps = question.take(WITH_OFFSET, ({ index, 0: stamp }) => ({ index, atMs: parseTime('the time', stamp) }))
  question.take(/(?<=\d{4}-\d\d-\d\d)T(?=\d)/g, () => {})
  const zone = takeZone(question, input.timezone)
  const today = DateTime.fromMillis(nowMs, { zone }).startOf('day')
  const lengths = takeLengths(question)
  const moments = [
    ...stamps,
    ...lengths.flatMap(({ index, tie, ms }) => (tie === 'ago' ? { index, atMs: nowMs - ms } : [])),
    ...question.take(/(?<=\b(?:and|to|until|till) )now\b/gi, ({ index }) => ({ index, atMs: nowMs })),
    ...takeTimesOfDay(question),
  ].sort((a, b) => a.index - b.index)
  const days = takeDays(question, today, input.dateOrder)
  return { text, zone, today, moments, days, length: lengths.find(({ tie }) => tie !== 'ago') }
}
