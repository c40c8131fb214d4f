import { MAX_TEXT_CHARS } from '../../analysis/redaction/redact.js'
import { resourceOf, serviceOfPod } from '../../schemas/resource.js'
import type { LogRecord, Resource } from '../../schemas/telemetry.js'
import { severityOf } from '../../streams/ingest/meaning/severity.js'
import { ownerOfFile } from '../files/file-name.js'
import { BrokenRow, type Intake } from '../intake.js'
import { Columns } from '../tables/columns.js'
import { namedOwnerColumns } from '../tables/owner-columns.js'
import { keyOf, keysFor } from '../tables/roles.js'
import { namedTimeColumn } from '../tables/time-column.js'
import { Clock } from '../values/clock.js'
import { type Fields, fieldsIn } from './fields.js'
import { type LogEntry, logColumns, withoutColours } from './log-columns.js'
import { stampOf } from './stamp.js'

/** `kubectl logs --prefix` writes [pod/NAME/CONTAINER], and `docker compose logs` writes NAME-1 |. */
const PREFIX = /^\[pod\/([^/\]]+)\/[^\]]*\] |^([a-z][\w.-]*[-_]\d+) +\| ?/
const CONTAINER_RUNTIME = /^std(?:out|err) [FP] /
const STACK_LINE =
  /^(\s|Caused by:|Traceback \(|During handling of|goroutine \d|(?:[a-z_$][\w$]*\.)+\w*(?:Exception|Error)\b)/
const PYTHON_VERDICT = /^\w+(Error|Exception)\b/
const SAME_ENTRY_US = 1e6
const MAX_SHAPES = 1000

/** What is known of a line from outside it. */
export interface LineContext {
  timeUs?: number
  owner?: Resource
  severity?: number
}

type Parsed = LineContext & LogEntry

/** Turns the lines of a log, structured or not, into records, keeping each stack trace with the line that it follows. */
export class LogLines {
  readonly clock: Clock
  private readonly shapes = new Map<string, (row: string[], timed: boolean) => Parsed>()
  /** Each owner's latest entry, which may yet go on. */
  private readonly open = new Map<Resource, { position: number; record: LogRecord }>()
  private latest: Resource | undefined
  private fileOwner: Resource | undefined

  constructor(private readonly intake: Intake) {
    this.clock = new Clock(intake)
  }

  line(line: string, outside: LineContext = {}): void {
    const [prefix = '', pod, container] = outside.owner ? [] : (PREFIX.exec(line) ?? [])
    const instance = pod ?? container
    const context = { ...outside }
    if (instance)
      context.owner = resourceOf({ service: pod ? serviceOfPod(pod) : instance.replace(/[-_]\d+$/, ''), instance })

    let text = withoutColours(line.slice(prefix.length)).trimEnd()
    let fields = fieldsIn(text)
    const stamp = fields || context.timeUs || text.startsWith('{') ? undefined : stampOf(text)
    if (stamp) {
      context.timeUs = this.clock.read(stamp.time)
      if (/^[IWEF]\d{4} /.test(text)) context.severity = severityOf(text.charAt(0))
      text = stamp.rest.replace(CONTAINER_RUNTIME, '')
      fields = fieldsIn(text)
    }
    if (fields) this.fields(fields, context)
    else if (text.startsWith('{"') && !context.timeUs) throw new BrokenRow('it is not valid JSON')
    else if (text.trim()) this.take({ severity: 0, ...context, text, traceId: '', spanId: '' })
  }

  fields(fields: Fields, context: LineContext = {}): void {
    const shape = [...fields.keys()].join('\n')
    const row = [...fields.values()]
    if (this.shapes.size >= MAX_SHAPES) this.shapes.clear()
    const read = this.shapes.get(shape) ?? this.readerFor([...fields.keys()], row)
    this.shapes.set(shape, read)
    const parsed = read(row, context.timeUs !== undefined)
    const timeUs = context.timeUs ?? parsed.timeUs
    if (timeUs === undefined) throw new BrokenRow('it has no time')
    this.take({
      ...parsed,
      timeUs,
      owner: context.owner ?? parsed.owner,
      severity: parsed.severity || (context.severity ?? 0),
    })
  }

  end(): void {
    for (const owner of this.open.keys()) this.close(owner)
  }

  private readerFor(keys: string[], sample: string[]): (row: string[], timed: boolean) => Parsed {
    const columns = new Columns(keys, [sample], this.intake, this.clock)
    const timeOf = namedTimeColumn(columns, 'time')
    const ownerOf = namedOwnerColumns(columns)
    const entryOf = logColumns(columns)
    if (!this.intake.columns.length)
      this.intake.columns = keys.map((name, index) => ({ name, meaning: columns.meanings[index] ?? 'not used' }))
    return (row, timed) => ({ timeUs: timed ? undefined : timeOf?.(row), owner: ownerOf(row), ...entryOf(row) })
  }

  /** A line that names only its host still belongs to the file's service. */
  private ownerOf({ owner, timeUs }: Parsed): Resource {
    if (owner?.service) return owner
    if (!owner && timeUs === undefined && this.latest) return this.latest
    this.fileOwner ??= ownerOfFile(this.intake)
    return owner ? resourceOf({ ...owner, service: this.fileOwner.service }) : this.fileOwner
  }

  private take(parsed: Parsed): void {
    const { timeUs, severity = 0, text, traceId, spanId } = parsed
    const resource = this.ownerOf(parsed)
    const before = this.open.get(resource)?.record
    const stackLine =
      STACK_LINE.test(text) ||
      (PYTHON_VERDICT.test(text) && /\n\s[^\n]*$/.test(before?.text ?? '') && before?.text.includes('Traceback'))
    if (
      before &&
      (timeUs === undefined || (stackLine && !severity && Math.abs(timeUs - before.timeUs) < SAME_ENTRY_US))
    ) {
      if (before.text.length <= MAX_TEXT_CHARS) before.text += `\n${text}`
      return
    }
    if (timeUs === undefined) throw new BrokenRow('it has no time')
    this.close(resource)
    this.latest = resource
    this.open.set(resource, {
      position: this.intake.position,
      record: { signal: 'log', timeUs, resource, severity, text, traceId, spanId },
    })
  }

  private close(owner: Resource): void {
    const { intake } = this
    const entry = this.open.get(owner)
    const { position } = intake
    this.open.delete(owner)
    if (entry) intake.row(entry.position, entry.record, (record) => intake.add(record))
    intake.position = position
  }
}

export function looksLikeLog(head: string[]): boolean {
  return head.slice(0, 200).some((line) => {
    const text = withoutColours(line.replace(PREFIX, ''))
    return stampOf(text) || [...(fieldsIn(text)?.keys() ?? [])].some((key) => keysFor('time').includes(keyOf(key)))
  })
}

export async function readLogText(batches: AsyncIterable<string[]>, intake: Intake): Promise<void> {
  const log = new LogLines(intake)
  let position = 0
  for await (const lines of batches) {
    if (!position) log.clock.learn(lines.map((line) => stampOf(line)?.time ?? ''))
    for (const line of lines) intake.row(++position, line, (text) => log.line(text))
  }
  log.end()
  intake.format = intake.columns.length ? 'log, with structured lines' : 'log, in plain text'
}
