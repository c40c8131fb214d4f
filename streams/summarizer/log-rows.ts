import { best, entry } from '../../analysis/collections.js'
import { compareText } from '../../analysis/summaries/merge.js'
import type { LogRow } from '../../schemas/summary.js'
import type { LogRecord, Resource } from '../../schemas/telemetry.js'
import { readLine, sampleOf } from './log-lines.js'

/** A "Caused by" line belongs to an error that was written at most this long before it. */
const TRACEBACK_US = 1_000_000
const WARNING = 13

/** A line that was written inside a span. */
export interface TracedLine extends Pick<LogRecord, 'timeUs' | 'traceId' | 'spanId'> {
  template: string
}

/** The lines of one template and severity, and the earliest of them. */
interface Lines extends Pick<LogRecord, 'timeUs' | 'severity' | 'text' | 'traceId'> {
  template: string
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
  readonly traced: TracedLine[] = []
  private readonly byResource = new Map<Resource, Map<string, Lines>>()

  /** Gives whether the template is new. */
  add({ resource, text: whole, severity: stated, timeUs, traceId, spanId }: LogRecord): boolean {
    const line = readLine(whole, stated)
    if (!line) return false
    const { text, severity, isCause } = line
    const templates = entry(this.byResource, resource, () => new Map<string, Lines>())
    const key = `${severity} ${line.template}`
    const lines = entry(templates, key, () => ({ ...line, timeUs, traceId, count: 0 }))
    if (timeUs <= lines.timeUs && byTime({ timeUs, text, traceId }, lines) < 0)
      Object.assign(lines, { timeUs, text, traceId, isCause })
    if (traceId && !isCause) this.traced.push({ timeUs, traceId, spanId, template: lines.template })
    return ++lines.count === 1
  }

  /** Several rows may have one key, and are still to be merged. */
  rows(): LogRow[] {
    return [...this.byResource].flatMap(([resource, templates]) => rowsOf(resource, [...templates.values()]))
  }
}
