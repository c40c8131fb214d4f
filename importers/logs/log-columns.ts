import type { LogRecord } from '../../schemas/telemetry.js'
import { parseObject, textOf } from '../../streams/ingest/meaning/attributes.js'
import { severityOf } from '../../streams/ingest/meaning/severity.js'
import { type Columns, cellAt, nameAt } from '../tables/columns.js'

export type LogEntry = Pick<LogRecord, 'severity' | 'text' | 'traceId' | 'spanId'>

/** What a structured logger keeps beside the message, and a reader needs with it. */
const DETAIL = /^(err|error|exception)(type|message|msg)?$|^(err|error|exception)?(stack|stacktrace)$|^excinfo$/

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's escape sequence begins with one
const COLOURS = /\x1b\[[\d;]*m/g

export const withoutColours = (text: string): string => text.replace(COLOURS, '')

/** Takes off Docker's {"log": …}, and the JSON of a structured logger that may be inside it. */
function unwrap(entry: LogEntry): LogEntry {
  const object = parseObject(entry.text)
  const text = object && (object.log ?? object.message ?? object.msg)
  if (!object || typeof text !== 'string') return { ...entry, text: withoutColours(entry.text) }
  const error = textOf(object.error ?? object.err)
  return unwrap({
    severity: entry.severity || severityOf(textOf(object.level ?? object.severity)),
    text: error ? `${text.trimEnd()}: ${error}` : text.trimEnd(),
    traceId: entry.traceId || textOf(object.trace_id ?? object.traceId),
    spanId: entry.spanId || textOf(object.span_id ?? object.spanId),
  })
}

/** Claims the columns of a log's text, level and trace. With no text column, the unclaimed ones are the text. */
export function logColumns(columns: Columns, textIndex?: number): (row: string[]) => LogEntry {
  const text = columns.claim('text', textIndex)
  const [level, trace] = [columns.claim('level'), columns.claim('traceId')]
  const span = columns.claim('spanId', columns.candidates('spanId').find((index) => columns.keys[index] !== 'id') ?? -1)
  const numbered = columns.keys[level] === 'severitynumber'
  const details = columns
    .unclaimed()
    .filter((index) => text >= 0 && DETAIL.test(columns.keys[index] ?? ''))
    .map((index) => columns.claim('text', index))
  const rest = text < 0 ? columns.unclaimed() : []
  return (row) => {
    let message = text < 0 ? rest.map((index) => `${columns.header[index]}=${row[index]}`).join(' ') : cellAt(row, text)
    for (const index of details) {
      const detail = nameAt(row, index)
      if (!message.includes(detail) && detail !== 'false') message += (detail.includes('\n') ? '\n' : ': ') + detail
    }
    const stated = withoutColours(cellAt(row, level))
    const severity = numbered && /^(1?\d|2[0-4])$/.test(stated) ? Number(stated) : severityOf(stated)
    return unwrap({ severity, text: message.trimEnd(), traceId: nameAt(row, trace), spanId: nameAt(row, span) })
  }
}
