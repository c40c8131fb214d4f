import type { DateTime } from 'luxon'
import type { TimeRange } from '../../schemas/exact-time.js'
import type { Moment, Pieces } from './pieces.js'
import { unclear } from './question.js'
import { momentOn } from './times-of-day.js'

/** A lone moment stands for this long on each side of it. */
const AROUND_MS = 15 * 60_000
/** A range whose end is earlier in the day than its start crosses midnight, if that makes it no longer than this. */
const MAX_OVERNIGHT_MS = 12 * 3_600_000
export const EXAMPLE = 'such as "between 14:00 and 14:30 yesterday" or "in the last 20 minutes"'

function rangeAbout(atMs: number, { text, moments: [moment], length }: Pieces, nowMs: number): TimeRange {
  const lead = text.slice(0, moment?.index)
  const trail = moment && 'text' in moment ? text.slice(moment.index + moment.text.length) : ''
  if (/^ ?((-|to|and) ?\d|to |until |till )/i.test(trail) || /\d ?(-|to|until|till|and) ?$/i.test(lead)) {
    throw unclear('one end of the range is not a clear time', `write both in full, ${EXAMPLE}`)
  }
  if (length?.tie === 'after') return { fromMs: atMs, toMs: atMs + length.ms }
  if (length?.tie === 'around') return { fromMs: atMs - length.ms, toMs: atMs + length.ms }
  if (length) return { fromMs: atMs - length.ms, toMs: atMs }
  if (/\b(since|after|from|starting)\b(?: \S+){0,4} $/i.test(lead)) return { fromMs: atMs, toMs: nowMs }
  if (/\b(before|until|till|by|between) (?:about |around )?$/i.test(lead)) {
    throw unclear('the question gives only one end of the range', `give both, ${EXAMPLE}`)
  }
  return { fromMs: atMs - AROUND_MS, toMs: atMs + AROUND_MS }
}

/** The range, if the first day that the question speaks of is `date`. */
export function rangeOn(date: DateTime, pieces: Pieces, nowMs: number): TimeRange {
  const {
    text,
    moments: [first, second],
    days: [, otherDay],
    length,
  } = pieces
  const laterDates = Array.from({ length: otherDay ? 32 : 0 }, (_, days) => date.plus({ days }))
  const endDate = otherDay && (laterDates.find(otherDay.fits) ?? otherDay.date)
  if (!first && length) return { fromMs: nowMs - length.ms, toMs: nowMs }
  if (!first) {
    const toMs = /\bsince\b/i.test(text) ? nowMs : (endDate ?? date).plus({ days: 1 }).toMillis()
    return { fromMs: date.toMillis(), toMs }
  }
  const on = (day: DateTime, moment: Moment): number => ('atMs' in moment ? moment.atMs : momentOn(day, moment))
  const smallHours = /\blast night\b/i.test(text) && 'hour' in first && first.hour < 12
  const startDate = smallHours ? date.plus({ days: 1 }) : date
  const fromMs = on(startDate, first)
  if (!second) return rangeAbout(fromMs, pieces, nowMs)
  const toMs = on(endDate ?? startDate, second)
  if (toMs > fromMs || endDate) return { fromMs, toMs }
  const nextDayMs = on(startDate.plus({ days: 1 }), second)
  return { fromMs, toMs: nextDayMs - fromMs <= MAX_OVERNIGHT_MS ? nextDayMs : toMs }
}
