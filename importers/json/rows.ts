import { InputError } from '../../schemas/errors.js'
import type { Fields } from '../../streams/ingest/fields/parse.js'
import type { Intake } from '../intake.js'
import type { LogLines } from '../logs/log-lines.js'
import { Columns } from '../tables/columns.js'
import { isAccessLog, isSpanTable, TableReader } from '../tables/table.js'

const SAMPLE_ROWS = 100
const MAX_COLUMNS = 5000

/** Plain objects in a JSON file: the lines of a log, each with its own keys, or else the rows of a table. */
export class JsonRows {
  private readonly held: { position: number; row: Fields | string }[] = []
  private table: TableReader | undefined
  private known = new Set<string>()
  private decided = false

  constructor(
    private readonly intake: Intake,
    private readonly log: LogLines,
  ) {}

  /** A string is a line that is not JSON, such as a stack trace among the lines of a log. */
  push(position: number, row: Fields | string): void {
    if (this.decided) this.read(position, row)
    else if (this.held.push({ position, row }) >= SAMPLE_ROWS) this.decide()
  }

  end(): void {
    if (!this.decided) this.decide()
    this.table?.end()
  }

  private decide(): void {
    const { intake } = this
    const held = this.held.splice(0)
    this.known = new Set(held.flatMap(({ row }) => (typeof row === 'string' ? [] : [...row.keys()])))
    const columns = new Columns([...this.known], [], intake)
    const asLog = new Columns(columns.header, [], intake, { ofLog: true })
    const isLog =
      (asLog.has('text') || columns.has('level') || isAccessLog(asLog)) &&
      !isSpanTable(columns) &&
      !(columns.has('metric') && columns.has('value'))
    const timed = (['time', 'start'] as const).some((role) => (isLog ? asLog : columns).has(role))
    if (!this.known.size || (intake.format && !timed)) {
      for (const { position, row } of held)
        intake.skip(typeof row === 'string' ? 'it is not valid JSON' : 'it is unlike the rest of the file', position)
      return
    }
    if (!timed && !(columns.has('caller') && columns.has('callee')))
      throw new InputError(`${intake.path} is JSON in no known format, and has no time field`)
    if (isLog) intake.format ||= 'JSON: logs'
    else this.table = new TableReader('JSON', columns.header, intake)
    this.decided = true
    for (const { position, row } of held) this.read(position, row)
  }

  private read(position: number, row: Fields | string): void {
    const { intake, log } = this
    if (!this.table) intake.row(position, row, () => (typeof row === 'string' ? log.line(row) : log.fields(row)))
    else if (typeof row === 'string') intake.skip('it is not valid JSON', position)
    else if ([...row.keys()].every((key) => this.known.has(key))) {
      this.table.push(
        position,
        this.table.header.map((key) => row.get(key) ?? ''),
      )
    } else if (this.known.size + row.size > MAX_COLUMNS)
      intake.skip(`the file has more than ${MAX_COLUMNS} different keys`, position)
    else {
      // A key that was not seen before may be another metric, so the table starts again with it.
      this.table.end()
      this.known = new Set([...this.known, ...row.keys()])
      this.table = new TableReader('JSON', [...this.known], intake)
      this.read(position, row)
    }
  }
}
