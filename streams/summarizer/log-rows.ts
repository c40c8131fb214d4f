import { Branch, best, entry } from '../../analysis/collections.js'
import { roleOf } from '../../analysis/signals/logs.js'
import { compareCopies, compareText, mergeRows } from '../../analysis/summaries/merge.js'
import { resourceOf } from '../../schemas/resource.js'
import type { LogRow } from '../../schemas/summary.js'
import type { LogRecord, Resource } from '../../schemas/telemetry.js'
import { LINE_BYTES, LineTable } from '../spans/line-table.js'
import { type LogLine, readLine, sampleOf } from './log-lines.js'

/** A "Caused by" line belongs to an error that was written at most this long before it. */
const TRACEBACK_US = 1_000_000
const WARNING = 13

/** A template, and the row that it becomes. */
const TEMPLATE_BYTES = 600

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

/** A template at one severity. */
interface Kind {
  template: string
  /** Its number in the table of traced lines. */
  number: number
  isRoutine: boolean
}

type Templates = Map<Kind, Lines>

/**
 * Counts the lines of one window by template, as they come. A request's routine lines are counted for the whole service,
 * since nothing asks which pod wrote them, and each partition would otherwise have a row for each pod.
 */
export class LogFolder {
  readonly traced = new LineTable()
  /** By template, and then by severity. */
  private readonly kinds = new Branch<Kind>()
  private readonly pooled = new Map<Resource, Templates>()
  private readonly byResource = new Map<Resource, { own: Templates; ofService: Templates }>()

  get resources(): Iterable<Resource> {
    return this.byResource.keys()
  }

  /** Gives about how much memory it takes. */
  add(log: LogRecord): number {
    const { resource, text: whole, severity: stated, timeUs, traceId } = log
    const { own, ofService } = this.byResource.get(resource) ?? this.meet(resource)
    const line = readLine(whole, stated)
    if (!line) return 0
    const { text, severity, isCause } = line
    const kind = this.kindOf(line)
    const templates = kind.isRoutine && traceId !== '' && !isCause && resource.service !== '' ? ofService : own
    let lines = templates.get(kind)
    if (!lines) {
      lines = { template: kind.template, severity, text, isCause, timeUs, traceId, count: 0 }
      templates.set(kind, lines)
    } else if (timeUs <= lines.timeUs && byTime({ timeUs, text, traceId }, lines) < 0)
      Object.assign(lines, { timeUs, text, traceId, isCause })
    const bytes = ++lines.count === 1 ? TEMPLATE_BYTES + 2 * text.length : 0
    if (!traceId || isCause) return bytes
    this.traced.add(log, kind.number)
    return bytes + LINE_BYTES
  }

  /** Several rows may have one key, and are still to be merged. */
  rows(): LogRow[] {
    const ofSenders = [...this.byResource].map(([resource, { own }]) => [resource, own] as const)
    return [...this.pooled, ...ofSenders]
      .sort(([a], [b]) => compareCopies(a, b))
      .flatMap(([owner, templates]) => mergeRows('logs', rowsOf(owner, [...templates.values()])))
  }

  private kindOf(line: LogLine): Kind {
    const { template, severity } = line
    const branch = this.kinds.at(template).at(severity)
    branch.value ??= { template, number: this.traced.define(template), isRoutine: roleOf(line) === 'log-line' }
    return branch.value
  }

  private meet(resource: Resource): { own: Templates; ofService: Templates } {
    const { environment, service, namespace, cluster } = resource
    const own: Templates = new Map()
    const ofService = entry(this.pooled, resourceOf({ environment, service, namespace, cluster }), () => new Map())
    this.byResource.set(resource, { own, ofService })
    return { own, ofService }
  }
}
