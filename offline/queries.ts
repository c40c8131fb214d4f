import { z } from 'zod'
import { readJsonLines } from '../io/json-file.js'
import { InputError } from '../schemas/errors.js'
import { parseRange, type TimeRange } from '../schemas/exact-time.js'

export interface Query extends TimeRange {
  id?: string
  /** How many separate failures the asker knows of. */
  failures?: number
}

const textOrNumber = z.union([z.string(), z.number()])
const QueryLine = z.object({ id: textOrNumber, from: textOrNumber, to: textOrNumber })

/** Reads JSON lines of {id, from, to}. */
export function readQueries(path: string, zone?: string): Query[] {
  const queries = readJsonLines(path, (value) => {
    const { data } = QueryLine.safeParse(value)
    if (!data) throw new InputError('expected an object with "id", "from" and "to"')
    return { id: String(data.id), ...parseRange(data.from, data.to, zone) }
  })
  if (!queries.length) throw new InputError(`${path} holds no queries`)
  return queries
}
