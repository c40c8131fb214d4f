import { DateTime } from 'luxon'
import { InputError } from './errors.js'

export interface TimeRange {
  fromMs: number
  toMs: number
}

/** Smaller counts since the epoch are seconds: as milliseconds they would be before 1974. */
const FIRST_EPOCH_MS = 1e11

/** Reads ISO 8601, also with spaces for its T or before its offset. NaN for anything else. */
export function isoToMs(text: string, zone = 'UTC'): number {
  // luxon would read a bare "14:00" as today's, which is seldom the recording's day.
  if (!/^\d{4}-/.test(text)) return Number.NaN
  const iso = text
    .replace(/ ?(UTC|GMT)$/, 'Z')
    .replace(/ (?=[+-]\d|Z$)/, '')
    .replace(/ +/, 'T')
  return DateTime.fromISO(iso, { zone, locale: 'en' }).toMillis()
}

/** Reads ISO 8601 or a count since the epoch. `zone` applies to a time that names none. */
export function parseTime(name: string, value: string | number, zone = 'UTC'): number {
  const text = String(value).trim()
  const count = /^\d{9,13}(\.\d+)?$/.test(text) ? Number(text) : undefined
  if (count !== undefined) return Math.round(count < FIRST_EPOCH_MS ? count * 1000 : count)
  const timeMs = isoToMs(text, zone)
  if (!Number.isNaN(timeMs)) return timeMs
  throw new InputError(
    `${name} "${text}" is not a time; write it like 2025-03-01T14:30:00Z (${zone} if it has no zone)`,
  )
}

export function parseRange(from: string | number, to: string | number, zone?: string): TimeRange {
  const range = { fromMs: parseTime('from', from, zone), toMs: parseTime('to', to, zone) }
  if (range.fromMs >= range.toMs) throw new InputError(`from (${from}) must be earlier than to (${to})`)
  return range
}
