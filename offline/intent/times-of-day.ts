import { DateTime } from 'luxon'
import { type Question, unclear } from './question.js'

/** A time of day, and where the question has it. */
export interface TimeOfDay {
  index: number
  text: string
  hour: number
  minute: number
  second: number
  half?: 'am' | 'pm'
}

const HALF = ' ?([ap])\\.?m\\b\\.?'
const DIGITS = '(?<![\\w:/.])(\\d{1,2})'
const CLOCK = new RegExp(
  [
    `${DIGITS}[:h](\\d\\d)(?::(\\d\\d)(?:\\.\\d+)?)?(?:${HALF})?(?!\\d)`,
    `${DIGITS}(?:\\.(\\d\\d))?${HALF}`,
    // The "2" of "between 2 and 3pm".
    `(?<!\\w-)${DIGITS}(?= ?(?:-|to|and|until|till) ?\\d{1,2}(?:[:.]\\d\\d)?${HALF})`,
    '\\b(?:noon|midday|midnight)\\b',
  ].join('|'),
  'gi',
)

function clockOf({ index, 0: text }: RegExpExecArray): TimeOfDay {
  const [hour = /night/i.test(text) ? 0 : 12, minute = 0, second = 0] = text.match(/\d+/g)?.map(Number) ?? []
  const half = /\d ?a|night/i.test(text) ? 'am' : /\d ?p|noon|day/i.test(text) ? 'pm' : undefined
  if (minute > 59 || second > 59 || hour * 3600 + minute * 60 + second > 86_400 || (half === 'am' && hour > 12)) {
    throw unclear(`"${text}" is not a time of day`, 'write it like 14:30 or 2:30pm')
  }
  return { index, text, hour, minute, second, half }
}

const inHalf = (hour: number, half: TimeOfDay['half']): number =>
  half && hour <= 12 ? (hour % 12) + (half === 'pm' ? 12 : 0) : hour

/** Whether it could be on a 12-hour dial: "02:30" and "14:30" cannot. */
const isOpen = ({ half, hour, text }: TimeOfDay): boolean => !half && hour >= 1 && hour <= 12 && !text.startsWith('0')

/** The times of day in the question, on the 24-hour clock. */
export function takeTimesOfDay(question: Question): TimeOfDay[] {
  const clocks = question.take(CLOCK, clockOf)
  const late = /\b(afternoon|evening)\b/i.test(question.rest)
  const night = /\b(to)?night\b/i.test(question.rest)
  const minutesOf = (clock: TimeOfDay, half = clock.half): number => inHalf(clock.hour, half) * 60 + clock.minute
  return clocks.map((clock, place) => {
    const other = clocks[1 - place]
    let { half } = clock
    if (isOpen(clock) && other?.half) {
      // "2 to 3pm" and "11 to 1pm": the half of the day that makes the shorter range.
      const length = (own: TimeOfDay['half']): number =>
        ((minutesOf(other) - minutesOf(clock, own)) * (place ? -1 : 1) + 1440) % 1440 || 1440
      half = length('am') < length('pm') ? 'am' : 'pm'
    } else if (isOpen(clock) && (late || night)) half = late || (clock.hour >= 6 && clock.hour < 12) ? 'pm' : 'am'
    return { ...clock, hour: inHalf(clock.hour, half) }
  })
}

/** The moment at which a day's clocks show that time. */
export function momentOn(day: DateTime, { text, hour, minute, second }: TimeOfDay): number {
  const moment = DateTime.fromObject({ ...day.toObject(), hour, minute, second }, { zone: day.zone })
  if (moment.hour === hour % 24 && moment.getPossibleOffsets().length === 1) return moment.toMillis()
  throw unclear(
    `the clocks of ${day.zoneName} changed around ${text} on ${day.toISODate()}`,
    'give the times with an offset, such as UTC+1',
  )
}
