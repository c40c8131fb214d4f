import { exceptionLine, isCause, isFrame, linesBesideFrames } from '../../analysis/summaries/tracebacks.js'
import { parseObject, textOf } from '../ingest/meaning/attributes.js'
import { severityInText } from '../ingest/meaning/severity.js'
import { logTemplate } from './templates.js'

const SAMPLE_CHARS = 500
const ERROR = 17
const ERROR_FIELDS = ['error', 'err', 'exception', 'exc_info', 'stack_trace', 'stacktrace', 'stack']

/** What a log record says, without the frames of a stack trace. */
export interface LogLine {
  template: string
  severity: number
  /** Its first line, and the exception's own. */
  text: string
  /** It is only a "Caused by" line, which belongs to an error before it. */
  isCause: boolean
}

/** Undefined for a record that only continues a stack trace. */
export function readLine(text: string, statedSeverity: number): LogLine | undefined {
  if (!text.includes('\n')) {
    if (isFrame(text)) return undefined
    return {
      template: logTemplate(text),
      severity: statedSeverity || severityInText(text),
      text,
      isCause: isCause(text),
    }
  }
  const lines = linesBesideFrames(text)
  const [first] = lines
  if (first === undefined) return undefined
  const thrown = exceptionLine(lines)
  const severity = statedSeverity || severityInText(text) || (thrown ? ERROR : 0)
  if (!thrown || thrown === first)
    return { template: logTemplate(lines.join('\n')), severity, text: lines.join('\n'), isCause: isCause(first) }
  const template = `${logTemplate(first)} ${logTemplate(thrown)}`
  return { template, severity, text: `${first}\n${thrown}`, isCause: isCause(first) }
}

/** Keeps the end as well as the start, since a wrapped error ends with its cause. */
function shortened(line: string, maxChars: number): string {
  if (line.length <= maxChars) return line
  // Cutting by code point would be slower; a split pair is dropped instead, so that the text survives UTF-8.
  const start = line.slice(0, Math.floor(maxChars * 0.6) - 1).replace(/[\ud800-\udbff]$/, '')
  return `${start}…${line.slice(-Math.floor(maxChars * 0.4)).replace(/^[\udc00-\udfff]/, '')}`
}

/** The message and the error of a line of JSON, whose other fields would crowd them out of a sample. */
function gistOfJson(text: string): string | undefined {
  const fields = parseObject(text)
  if (!fields) return undefined
  const errors = ERROR_FIELDS.map((key) => linesBesideFrames(textOf(fields[key])))
  const parts = [textOf(fields.message ?? fields.msg), ...errors.map((lines) => exceptionLine(lines) ?? lines[0])]
  return parts.filter(Boolean).join('\n') || undefined
}

/** A line's text within the length of a sample. */
export function sampleOf(text: string): string {
  if (text.length <= SAMPLE_CHARS) return text.trim()
  const [first = '', ...others] = (gistOfJson(text) ?? text).trim().split('\n')
  const rest = others.join('\n')
  const start = shortened(first, Math.max(SAMPLE_CHARS / 2, SAMPLE_CHARS - rest.length) - 1)
  return rest ? `${start}\n${shortened(rest, SAMPLE_CHARS - start.length - 1)}` : start
}
