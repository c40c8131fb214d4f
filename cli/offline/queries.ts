import { readFileSync } from 'node:fs'
import { DateTime } from 'luxon'
import { z } from 'zod'
import { InputError, messageOf } from '../../schemas/errors.js'

export interface Query {
  id?: string
  fromMs: number
  toMs: number
}

/** Smaller counts since the epoch are seconds: as milliseconds they would be before 1974. */
const FIRST_EPOCH_MS = 1e11

function parseTime(name: string, value: string | number): number {
  const text = String(value).trim()
  const count = /^\d{9,13}(\.\d+)?$/.test(text) ? Number(text) : undefined
  if (count !== undefined) return Math.round(count < FIRST_EPOCH_MS ? count * 1000 : count)
  // luxon would read a bare "14:00" as today's, which is seldom the recording's day.
  const iso = /^\d{4}-/.test(text) ? text.replace(/ ?UTC$/, 'Z').replace(' ', 'T') : ''
  const time = DateTime.fromISO(iso, { zone: 'utc' })
  if (time.isValid) return time.toMillis()
  throw new InputError(`${name} "${text}" is not a time; write it like 2025-03-01T14:30:00Z (UTC if it has no zone)`)
}

export function parseRange(from: string | number, to: string | number): Query {
  const range = { fromMs: parseTime('from', from), toMs: parseTime('to', to) }
  if (range.fromMs >= range.toMs) throw new InputError(`from (${from}) must be earlier than to (${to})`)
  return range
}

const textOrNumber = z.union([z.string(), z.number()])
const QueryLine = z.object({ id: textOrNumber, from: textOrNumber, to: textOrNumber })

function parseLine(line: string): Query {
  const { data } = QueryLine.safeParse(JSON.parse(line))
  if (!data) throw new InputError('expected an object with "id", "from" and "to"')
  return { id: String(data.id), ...parseRange(data.from, data.to) }
}

/** Reads JSON lines of {id, from, to}. */
export function readQueries(path: string): Query[] {
  let place = `cannot read the queries ${path}`
  try {
    const lines = readFileSync(path, 'utf8').split('\n')
    return lines.flatMap((line, index) => {
      place = `${path}:${index + 1}`
      return line.trim() ? parseLine(line.trim()) : []
    })
  } catch (error) {
    throw new InputError(`${place}: ${messageOf(error)}`)
  }
}
