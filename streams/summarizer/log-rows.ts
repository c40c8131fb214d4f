import { best, entry } from '../../analysis/collections.js'
import { compareText } from '../../analysis/summaries/merge.js'
import type { LogRow } from '../../schemas/summary.js'
import type { LogRecord, Resource } from '../../schemas/telemetry.js'
import { LINE_BYTES, LineTable } from '../spans/line-table.js'
import { readLine, sampleOf } from './log-lines.js'

/** A "Caused by" line belongs to an error that was written at most this long before it. */
const TRACEBACK_US = 1_000_000
const WARNING = 13

/** A template, and the row that it becomes. */
const TEMPLATE_BYTES = 600

/** The lines of one template and severity, and the earliest of them. */
interface Lines extends Pick<LogRecord, 'timeUs' | 'severity' | 'text' | 'traceId'> {
  template: string
  /** The template's in the table of traced lines. */
  number: number
  count: number
  isCause: boolean
}

const byTime = (a: Pick<Lines, 'timeUs' | 'text' | 'traceId'>, b: Lines): number =>
  a.timeUs - b.timeUs || compareText(a.text, b.text) || compareText(a.traceId, b.traceId)

function rowsOf({ service, namespace, cluster, instance, node }: Resource, all: Lines[]): LogRow[] {
  const own = all.filter(({ isCause }) => !isCause).sort(byTime)
  const causes = new Map<Lines | undefined, string>()
  for (const cause of all.filter(({ isCause }) => isCause).sort(byTime)) {
    const isJustBefore = ({ timeUs }: Lines): boolean => timeUs <= cause.timeUs && cause.timeUs - timeUs <= TRACEBACK_US
    const errors = own.filter((lines) => lines.severity >= WARNING && isJustBefore(lines))
    causes.set(
      best(errors, ({ timeUs }) => timeUs),
      cause.text,
    )
  }
  return own.map((lines) => {
    const { template, severity, count, timeUs, text, traceId } = lines
    const sample = sampleOf(causes.has(lines) ? `${text}\n${causes.get(lines)}` : text)
    return { service, namespace, cluster, instance, node, template, severity, count, firstUs: timeUs, sample, traceId }
  })
}

/** Counts the lines of one window by template, as they come. */
export class LogFolder {
  readonly traced = new LineTable()
  private readonly byResource = new Map<Resource, Map<string, Lines>>()

  /** Gives about how much memory it takes. */
  add(log: LogRecord): number {
    const { resource, text: whole, severity: stated, timeUs, traceId } = log
    const line = readLine(whole, stated)
    if (!line) return 0
    const { text, severity, isCause } = line
    const templates = entry(this.byResource, resource, () => new Map<string, Lines>())
    const key = `${severity} ${line.template}`
    const lines = entry(templates, key, () => ({
      template: line.template,
      severity,
      text,
      isCause,
      timeUs,
      traceId,
      number: this.traced.define(line.template),
      count: 0,
    }))
    if (timeUs <= lines.timeUs && byTime({ timeUs, text, traceId }, lines) < 0)
      Object.assign(lines, { timeUs, text, traceId, isCause })
    const bytes = ++lines.count === 1 ? TEMPLATE_BYTES + 2 * text.length : 0
    if (!traceId || isCause) return bytes
    this.traced.add(log, lines.number)
    return bytes + LINE_BYTES
  }

  /** Several rows may have one key, and are still to be merged. */
  rows(): LogRow[] {
    return [...this.byResource].flatMap(([resource, templates]) => rowsOf(resource, [...templates.values()]))
  }
}
