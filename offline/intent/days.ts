import * as chrono from 'chrono-node/en'
import { DateTime } from 'luxon'
import type { Config } from '../../schemas/config/config.js'
import { type Question, unclear } from './question.js'

/** A day that the question names. */
export interface Day {
  index: number
  /** What it means by the clock. */
  date: DateTime
  /** Whether it could mean this day too, as "Tuesday" and "March 4" can. */
  fits(other: DateTime): boolean
}

const NUMERIC = /(?<![\d./-])(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d\d)(?!\d)|(?<![\d./-])(\d{1,2})\/(\d{1,2})(?![\d/])/g
const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?'
const LIKE_A_DATE = new RegExp(
  `\\b${MONTH}\\.? \\d+|\\b\\d+ ${MONTH}\\b(?<!may)|\\d{4}[/.-]\\d+[/.-]\\d+|\\b\\d+(?:st|nd|rd|th)\\b`,
  'i',
)
const RELATIVE = /\b(?:(day before yesterday)|(yesterday)|today|tonight|this (?:morning|afternoon|evening))\b/gi
/** The verb "may", and names such as "web-2". */
const NOT_A_DATE = new RegExp(`\\bmay (?:have|be|not)\\b|(?<![\\w-])(?!${MONTH}-)[a-z][\\w-]*[-_]\\d+\\b`, 'gi')
const HOW_TO_WRITE = 'write the date like 2025-03-04'

const exactly = (index: number, date: DateTime): Day => ({ index, date, fits: (other) => other.hasSame(date, 'day') })

/** A date without a year is the latest such day that has begun. */
function inAnyYear(index: number, month: number, day: number, today: DateTime): Day {
  const years = Array.from({ length: 8 }, (_, back) => today.year - back)
  const dates = years.map((year) => DateTime.fromObject({ year, month, day }, { zone: today.zone }))
  const date = dates.find((candidate) => candidate.isValid && candidate <= today)
  if (!date) throw unclear(`month ${month} has no day ${day}`, HOW_TO_WRITE)
  return { index, date, fits: (other) => other.month === month && other.day === day }
}

function numericDay(match: RegExpExecArray, today: DateTime, order: Config['input']['dateOrder']): Day {
  const [first = 0, second = 0, year] = match[0].split(/\D/).map(Number)
  if (!order && first !== second && first <= 12 && second <= 12) {
    throw unclear(
      `"${match[0]}" could have the day or the month first`,
      'say which with --date-order day-first or --date-order month-first',
    )
  }
  const [day, month] = first > 12 || (second <= 12 && order === 'day-first') ? [first, second] : [second, first]
  if (year === undefined) return inAnyYear(match.index, month, day, today)
  const date = DateTime.fromObject({ year: year < 100 ? 2000 + year : year, month, day }, { zone: today.zone })
  if (!date.isValid) throw unclear(`"${match[0]}" is not a date`, HOW_TO_WRITE)
  return exactly(match.index, date)
}

function writtenDay(index: number, text: string, parts: chrono.ParsedResult['start'], today: DateTime): Day[] {
  const [year = 0, month = 0, day = 0] = (['year', 'month', 'day'] as const).map((part) => parts.get(part) ?? 0)
  if (parts.isCertain('day')) {
    if (!parts.isCertain('year')) return [inAnyYear(index, month, day, today)]
    return [exactly(index, DateTime.fromObject({ year, month, day }, { zone: today.zone }))]
  }
  if (!parts.isCertain('weekday')) return []
  const weekday = parts.get('weekday') || 7
  const last = /\b(last|past)\b/i.test(text)
  const date = today.minus({ days: (today.weekday - weekday + 7) % 7 || (last ? 7 : 0) })
  return [last ? exactly(index, date) : { index, date, fits: (other) => other.weekday === weekday }]
}

/** The days in the question, in its order. Times of day must have been taken out first. */
export function takeDays(question: Question, today: DateTime, order: Config['input']['dateOrder']): Day[] {
  const daysAgo = (index: number, days: number): Day => exactly(index, today.minus({ days }))
  const days = [
    ...question.take(RELATIVE, ({ index, 1: two, 2: one }) => daysAgo(index, two ? 2 : Number(Boolean(one)))),
    ...question.take(/\blast night\b/gi, ({ index }) => daysAgo(index, 1)),
    ...question.take(NUMERIC, (match) => numericDay(match, today, order)),
  ]
  const [vague] = /\b(?:last|past|this|next) (?:week|weekend|month|year)\b/i.exec(question.rest) ?? []
  if (vague) throw unclear(`"${vague}" names no day`, HOW_TO_WRITE)
  question.take(NOT_A_DATE, () => {})
  // At noon, because chrono does its sums in the machine's zone.
  const reference = new Date(today.year, today.month - 1, today.day, 12)
  let unread = question.rest
  for (const { index, text, start, end } of chrono.parse(question.rest, reference)) {
    const found = [...writtenDay(index, text, start, today), ...(end ? writtenDay(index + 1, text, end, today) : [])]
    if (found.length) unread = unread.replace(text, '')
    days.push(...found)
  }
  const [broken] = LIKE_A_DATE.exec(unread) ?? []
  if (broken) throw unclear(`"${broken}" could not be read as a date`, HOW_TO_WRITE)
  return days.sort((a, b) => a.index - b.index)
}
