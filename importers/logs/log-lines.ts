import { resourceOf } from '../../schemas/resource.js'
import type { Resource } from '../../schemas/telemetry.js'
import { FieldNames } from '../../streams/ingest/fields/field-names.js'
import { byShape, type Fields, fieldsIn } from '../../streams/ingest/fields/parse.js'
import { entryFields, type LogEntry, plainEntry, withoutTerminalCodes } from '../../streams/ingest/logs/entry.js'
import { severityOf } from '../../streams/ingest/meaning/severity.js'
import { BrokenRow, type Intake } from '../intake.js'
import { Columns, most } from '../tables/columns.js'
import { namedTimeColumn } from '../tables/time-column.js'
import { TimeParser } from '../values/times.js'
import { parseWritten } from '../values/written-time.js'
import { LogEntries } from './entries.js'
import { CLEAR_PREFIXES, prefixesIn, splitPrefix, syslogIn } from './line-formats.js'
import { type Stamp, stampOf } from './stamp.js'

const HEAD_LINES = 200
/** A container runtime cuts a long line into parts marked P, and marks the last F. */
const CONTAINER_RUNTIME = /^(std(?:out|err)) ([FP])(?: |$)/
const MAX_JOINED_CHARS = 1_000_000
/** The W3C format of IIS and CloudFront names its fields in a comment. */
const W3C_FIELDS = '#Fields: '

/** What is known of a line from outside it. */
export interface LineContext {
  timeUs?: number
  owner?: Resource | undefined
  severity?: number
  priority?: number
  traceId?: string
  spanId?: string
}

/** Undoes what a terminal, a web page or a chat adds: colours, no-break spaces for all spaces, and a code fence. */
function tidy(line: string): string {
  const text = withoutTerminalCodes(line)
  return text.includes(' ') ? text : text.replaceAll('\u00a0', ' ').replace(/^```\w*$/, '')
}

const lacksYear = ({ time }: Stamp): boolean => Number.isNaN(parseWritten(time)?.date.year)

/** Takes the prefixes, time and fields off the lines of a log, structured or not. */
export class LogLines {
  readonly timeParser: TimeParser
  private readonly entries: LogEntries
  private readonly readFields = byShape((names, sample) => this.readerFor(names, sample))
  private readonly parts = new Map<string, { text: string; context: LineContext }>()
  private prefixes = CLEAR_PREFIXES
  private isSyslog = false
  private w3cNames: string[] | undefined

  constructor(private readonly intake: Intake) {
    this.timeParser = new TimeParser(intake)
    this.entries = new LogEntries(intake)
  }

  /** Settles from a file's first lines what one line cannot show. */
  learn(head: string[]): void {
    const lines = head.map(tidy)
    if (lines.slice(0, 10).some((line) => line.startsWith(W3C_FIELDS))) this.w3cNames = []
    this.prefixes = prefixesIn(lines.slice(0, HEAD_LINES))
    const stamps = lines.flatMap((line) => stampOf(splitPrefix(line, this.prefixes).rest) ?? [])
    this.timeParser.learn(stamps.map(({ time, ambiguous }) => (ambiguous ? '' : time)))
    const first = stamps.slice(0, HEAD_LINES)
    this.isSyslog =
      most(first, ({ rest }) => syslogIn(rest) !== undefined) &&
      first.some((stamp) => syslogIn(stamp.rest)?.isCertain || lacksYear(stamp))
  }

  line(line: string, outside: LineContext = {}): void {
    const { owner = outside.owner, rest } = splitPrefix(tidy(line), outside.owner ? [] : this.prefixes)
    const context = { ...outside, owner }
    if (rest.startsWith(W3C_FIELDS)) this.w3cNames = rest.slice(W3C_FIELDS.length).trim().split(/\s+/)
    const fields = fieldsIn(rest)
    const stamp = fields || context.timeUs || rest.startsWith('{') ? undefined : stampOf(rest)
    if (this.w3cNames) this.w3cLine(this.w3cNames, rest, context)
    else if (fields) this.fields(fields, context)
    else if (stamp) this.stamped(stamp, rest, context)
    else if (rest.startsWith('{"') && !context.timeUs) throw new BrokenRow('it is not valid JSON')
    else if (rest.trim()) this.take(plainEntry(rest.trimEnd()), context)
  }

  fields(fields: Fields, context: LineContext = {}): void {
    const { entry, timeOf } = this.readFields(fields)
    const timeUs = context.timeUs ?? timeOf()
    if (timeUs === undefined) throw new BrokenRow('it has no time')
    this.take(entry, { ...context, timeUs })
  }

  end(): void {
    for (const { text, context } of this.parts.values())
      this.intake.row(this.intake.position, text, () => this.body(text, context))
    this.entries.end()
  }

  private w3cLine(names: string[], line: string, context: LineContext): void {
    if (line.startsWith('#') || !line.trim()) return
    const values = line.trim().split(line.includes('\t') ? '\t' : ' ')
    if (values.length !== names.length) throw new BrokenRow(`it has ${values.length} fields of ${names.length}`)
    this.fields(new Map(names.map((name, index) => [name, values[index] ?? ''])), context)
  }

  private stamped(stamp: Stamp, line: string, context: LineContext): void {
    const syslog = this.isSyslog ? syslogIn(stamp.rest) : undefined
    // HAProxy's own time has the year that syslog's lacks.
    const inner = syslog && stampOf(syslog.text)
    context.timeUs = this.timeOf(inner && lacksYear(stamp) ? inner : stamp)
    if (/^[IWEF]\d{4,8} /.test(line)) context.severity = severityOf(line.charAt(0))
    if (syslog) {
      const { node, service, priority, text } = syslog
      const owner = resourceOf({ node, service: this.intake.settings.service ?? service })
      this.body(text, { ...context, owner, priority })
    } else if (CONTAINER_RUNTIME.test(stamp.rest)) this.part(stamp.rest, context)
    else this.body(stamp.rest, context)
  }

  private part(line: string, context: LineContext): void {
    const [marks = '', stream, tag] = CONTAINER_RUNTIME.exec(line) ?? []
    const key = `${context.owner?.instance} ${stream}`
    const begun = this.parts.get(key) ?? { text: '', context }
    begun.text += line.slice(marks.length)
    if (tag === 'P' && begun.text.length < MAX_JOINED_CHARS) return void this.parts.set(key, begun)
    this.parts.delete(key)
    this.body(begun.text, begun.context)
  }

  private timeOf({ time, ambiguous }: Stamp): number {
    const { settings, warnings } = this.intake
    if (!ambiguous) return this.timeParser.read(time)
    if (settings.dateOrder || settings.timeFormat) return this.timeParser.read(ambiguous)
    warnings.add('its dates were read with the year first, as Spark writes them (--date-order changes that)')
    return this.timeParser.read(time)
  }

  private body(text: string, context: LineContext): void {
    const fields = fieldsIn(text)
    if (fields) this.fields(fields, context)
    else if (text.trim()) this.take(plainEntry(text.trimEnd()), context)
  }

  private take(entry: LogEntry, context: LineContext): void {
    entry.owner = context.owner ?? entry.owner
    entry.severity ||= context.severity ?? 0
    entry.priority ||= context.priority ?? 0
    entry.traceId ||= context.traceId ?? ''
    entry.spanId ||= context.spanId ?? ''
    this.entries.take(entry, context.timeUs)
  }

  private readerFor(
    names: string[],
    sample: string[],
  ): (row: string[]) => { entry: LogEntry; timeOf(): number | undefined } {
    const { intake, timeParser } = this
    const columns = new Columns(names, [sample], intake, { timeParser, ofLog: true })
    const timeOf = namedTimeColumn(columns, 'time')
    const entryOf = entryFields(columns, { service: intake.settings.service })
    if (!intake.columns.length)
      intake.columns = names.map((name, index) => ({ name, meaning: columns.meanings[index] ?? 'not used' }))
    return (row) => ({ entry: entryOf(row), timeOf: () => timeOf?.(row) })
  }
}

/** Whether a line, without its prefix, has a time as a log writes it. */
function isTimed(line: string): boolean {
  const fields = fieldsIn(line)
  if (!fields) return line.startsWith(W3C_FIELDS) || stampOf(line) !== undefined
  const names = new FieldNames([...fields.keys()], { ofLog: true })
  return names.has('time') || names.has('start')
}

export function looksLikeLog(head: string[]): boolean {
  const lines = head.slice(0, HEAD_LINES).map(tidy)
  const prefixes = prefixesIn(lines)
  return lines.some((line) => isTimed(splitPrefix(line, prefixes).rest))
}

export async function readLogText(batches: AsyncIterable<string[]>, intake: Intake): Promise<void> {
  const log = new LogLines(intake)
  let position = 0
  for await (const lines of batches) {
    if (!position) log.learn(lines)
    for (const line of lines) intake.row(++position, line, (text) => log.line(text))
  }
  log.end()
  intake.format = intake.columns.length ? 'log, with structured lines' : 'log, in plain text'
}
