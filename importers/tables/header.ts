import { isKnownHeader, keyOf } from '../../streams/ingest/fields/roles.js'
import type { Intake } from '../intake.js'
import { stampOf } from '../logs/stamp.js'
import { looksLikeTime } from '../values/times.js'
import { cellsOf, DELIMITERS, type Delimiter } from './csv-rows.js'

export const TABLE_NAME = /\.[ct]sv(\.gz|\.zst)?$/i
export const MAX_TITLE_LINES = 30
/** Python's and Java's loggers write 12:00:00,123, which is no pair of cells. */
const COMMA_IN_TIME = /:\d\d,\d{3}\]? /

export interface Header {
  /** How many lines come before the rows, the header's own included. */
  lines: number
  delimiter: Delimiter
  names: string[]
}

/** Whether it has a time that is followed by text, and not by the next cell. */
function isLogLine(line: string): boolean {
  const text = line.replace(/^\S+ +\| /, '')
  const isTimed = text.startsWith('{') || stampOf(text) !== undefined
  return (
    isTimed &&
    (COMMA_IN_TIME.test(line) || !DELIMITERS.some((delimiter) => cellsOf(line, delimiter).some(looksLikeTime)))
  )
}

/** Finds the row that names the columns, below any title, and with it the delimiter. Undefined if this is no table. */
export function findHeader(head: string[], { settings, path }: Intake): Header | undefined {
  const isNamedTable = TABLE_NAME.test(path)
  const mapped = Object.values(settings.columns ?? {}).map(keyOf)
  const isLog = !isNamedTable && head.slice(0, MAX_TITLE_LINES).some(isLogLine)
  let best: Header | undefined
  let bestScore = 0
  for (const [index, line] of head.slice(0, MAX_TITLE_LINES).entries()) {
    // Once a line has begun with a time, the rows or the log have begun.
    const below = head.slice(0, index).filter((above) => stampOf(above)?.leading).length
    if (below > 1 || (below && best) || (best && index > best.lines + 5 && bestScore > 200)) break
    if (/^\s*\{|^\w+=\S+ \w+=/.test(line) || (isLog && isLogLine(line))) continue
    for (const delimiter of DELIMITERS) {
      const names = cellsOf(line, delimiter)
      const filled = names.filter(Boolean)
      if (filled.length < 2 || filled.some(looksLikeTime)) continue
      const rows = head
        .slice(index + 1, index + 6)
        .filter((row) => !COMMA_IN_TIME.test(row))
        .map((row) => cellsOf(row, delimiter))
      const known = new Set(filled.filter((name) => isKnownHeader(name) || mapped.includes(keyOf(name)))).size
      const timed = !below && rows.some((row) => row.length === names.length && row.some(looksLikeTime))
      // In a log, only rows of the same width make a line a header.
      if (isLog && !timed && !rows.some((row) => row.length === names.length && known >= 2)) continue
      const score = known >= 2 || timed || (known && !index) ? known * 100 + filled.length : 0
      if (score <= bestScore) continue
      best = {
        lines: index + 1,
        delimiter,
        names: names.map((name, at) => (at ? name : name.replace(/^# ?(?=.)/, '')).replace(/\s+/g, ' ').trim()),
      }
      bestScore = score
    }
  }
  return best
}
