import { resourceOf } from '../../schemas/resource.js'
import { cellAt } from '../../streams/ingest/fields/field-names.js'
import { namesOwner } from '../../streams/ingest/fields/owner.js'
import { entryFields } from '../../streams/ingest/logs/entry.js'
import { namesRequest } from '../../streams/ingest/logs/request-fields.js'
import { BrokenRow, type Intake } from '../intake.js'
import { LogEntries } from '../logs/entries.js'
import { orderShownBy } from '../values/times.js'
import { parseWritten } from '../values/written-time.js'
import { Columns, type RowReader } from './columns.js'
import { alertRows, eventRows, kubernetesEventRows } from './event-rows.js'
import { longMetricRows, valueColumnOf, wideMetricRows } from './metric-rows.js'
import { spanRows } from './span-rows.js'
import { timeColumn } from './time-column.js'

const SAMPLE_ROWS = 200
/** How far to read on for a date that shows whether the day or the month comes first. */
const MAX_SAMPLE_CELLS = 2_000_000

const AGGREGATE = /^((request)?count|requests|hits|rps|qps|rate|errors)$|^(p\d\d|avg|mean|median)|(total|rate|p\d\d)$/

function dependencyRows(columns: Columns): RowReader {
  const [caller, callee] = [columns.claim('caller'), columns.claim('callee')]
  return (row) => {
    if (!cellAt(row, caller) || !cellAt(row, callee)) throw new BrokenRow('it lacks a caller or a callee')
    columns.intake.declare(resourceOf({ service: cellAt(row, caller) }), cellAt(row, callee))
  }
}

function logRows(columns: Columns, textIndex?: number): RowReader {
  const { intake, numbers } = columns
  const timeOf = timeColumn(columns, 'time')
  const mustName = namesOwner(columns) && !namesRequest(columns)
  const entryOf = entryFields(columns, { textIndex, service: intake.settings.service })
  const entries = new LogEntries(intake)
  const duration = columns.meanings.indexOf('duration')
  numbers.learn(columns.cells(duration))
  return (row) => {
    const timeUs = timeOf(row)
    const entry = entryOf(
      duration < 0 ? row : row.with(duration, `${numbers.read(cellAt(row, duration))}${numbers.unit}`),
    )
    if (mustName && !entry.owner) throw new BrokenRow('it names no service, pod or node')
    entries.add(entry, timeUs, mustName ? entry.owner : undefined)
  }
}

/** Whether each row is one request, and not a figure for many. */
export function isAccessLog(columns: Columns): boolean {
  return namesRequest(columns) && !columns.has('value') && !columns.keys.some((key) => AGGREGATE.test(key))
}

export function isSpanTable(columns: Columns): boolean {
  const lasts = columns.has('duration') || columns.has('end')
  // A log line may carry its trace, its span and a duration too, but not its span's parent.
  const logLike =
    columns.has('text') && !columns.candidates('parentSpanId').some((index) => columns.keys[index] !== 'pid')
  return lasts && columns.has('traceId') && columns.has('spanId') && !logLike
}

function recognise(columns: Columns): [content: string, read: RowReader] {
  if (isSpanTable(columns)) return ['spans', spanRows(columns)]
  const timed = columns.has('time') || columns.has('start')
  if (!timed && columns.hasCall()) return ['topology', dependencyRows(columns)]
  const events = kubernetesEventRows(columns) ?? alertRows(columns) ?? eventRows(columns)
  if (events) return ['events', events]
  const value = valueColumnOf(columns)
  if (columns.has('metric') && value) return ['metrics, one a row', longMetricRows(columns, value)]
  if (columns.has('text')) return ['logs', logRows(columns)]
  if (isAccessLog(columns)) return ['access log', logRows(columns)]
  const textValue = columns.candidates('value').find((index) => !columns.isNumeric(index))
  if (textValue !== undefined) return ['logs', logRows(columns, textValue)]
  if (columns.has('traceId'))
    throw columns.refuse('it has trace ids, but spans also need a span id and a duration or an end')
  if (columns.keys.includes('spanid')) throw columns.refuse('it has span ids, but spans also need a trace id')
  return ['metrics, one a column', wideMetricRows(columns)]
}

/** Works out what a table holds from its header and first rows, then reads every row that way. */
export class TableReader {
  private readonly sample: { position: number; cells: string[] }[] = []
  private read: RowReader | undefined
  private dateColumn = -1
  private orderKnown: boolean

  constructor(
    private readonly container: string,
    readonly header: string[],
    private readonly intake: Intake,
    private readonly commaLikely = false,
  ) {
    this.orderKnown = Boolean(intake.settings.dateOrder ?? intake.settings.timeFormat)
  }

  push(position: number, cells: string[]): void {
    if (this.read) this.intake.row(position, cells, this.read)
    else this.hold(position, cells)
  }

  private hold(position: number, cells: string[]): void {
    const rows = this.sample.push({ position, cells })
    if (rows === 1) this.dateColumn = cells.findIndex((cell) => /^\d\d?[-/]\d\d?[-/]\d/.test(cell))
    this.orderKnown ||=
      this.dateColumn < 0 || /first/.test(orderShownBy(parseWritten(cellAt(cells, this.dateColumn))) ?? '')
    if (rows >= SAMPLE_ROWS && (this.orderKnown || rows * cells.length > MAX_SAMPLE_CELLS)) this.begin()
  }

  end(): void {
    if (this.read) return
    if (this.sample.length) this.begin()
    else this.intake.warnings.add('it has a header and no rows')
  }

  private begin(): void {
    const { intake, header } = this
    const rows = this.sample.map(({ cells }) => cells)
    const columns = new Columns(header, rows.slice(0, SAMPLE_ROWS), intake, { commaLikely: this.commaLikely })
    intake.position = this.sample[0]?.position ?? 0
    columns.checkMapping()
    if (this.dateColumn >= 0) columns.timeParser.learn(rows.map((row) => cellAt(row, this.dateColumn)))
    const [content, read] = recognise(columns)
    this.read = read
    intake.format = `${this.container}: ${content}`
    intake.columns = header.map((name, index) => ({ name, meaning: columns.meanings[index] ?? 'not used' }))
    for (const { position, cells } of this.sample.splice(0)) intake.row(position, cells, read)
  }
}
