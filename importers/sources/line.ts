import type { SourceLine } from '../../activities/tools/sources.js'
import { hasWords } from '../../activities/tools/tool.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { readLine, sampleOf } from '../../streams/summarizer/log-lines.js'

/** A redacted log record that holds the words, with its template. A long one is cut, and keeps the part that holds them. */
export function lineOf(record: TelemetryRecord, words: readonly string[]): SourceLine[] {
  if (record.signal !== 'log' || !hasWords(record.text, words)) return []
  const line = readLine(record.text, record.severity)
  if (!line) return words.length > 0 ? [{ ...record, template: record.text }] : []
  const sample = sampleOf(line.text)
  const at = record.text.toLowerCase().indexOf(words.find((word) => !hasWords(sample, [word])) ?? '')
  const text = hasWords(sample, words)
    ? sample
    : `${sample.slice(0, 200)} … ${record.text.slice(Math.max(0, at - 100), at + 180)}`
  return [{ ...record, template: line.template, severity: line.severity, text }]
}
