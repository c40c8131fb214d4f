import { InputError } from '../../../schemas/errors.js'
import { BrokenRow, type Intake } from '../intake.js'
import { resourceOf } from '../resource.js'
import { Columns, cellAt, type RowReader } from './columns.js'
import { logRows } from './log-rows.js'
import { longMetricRows, wideMetricRows } from './metric-rows.js'
import { spanRows } from './span-rows.js'

const SAMPLE_ROWS = 200

function dependencyRows(columns: Columns, intake: Intake): RowReader {
  const [caller, callee] = [columns.claim('caller'), columns.claim('callee')]
  return (row) => {
    if (!cellAt(row, caller) || !cellAt(row, callee)) throw new BrokenRow('it lacks a caller or a callee')
    intake.declare(resourceOf({ service: cellAt(row, caller) }), cellAt(row, callee))
  }
}

function recognise(columns: Columns, intake: Intake): [string, RowReader] {
  const timed = columns.has('time') || columns.has('start')
  if (!timed && columns.has('caller') && columns.has('callee')) return ['topology', dependencyRows(columns, intake)]
  if (!timed) throw new InputError(`${intake.path}: found no time column among ${columns.header.join(', ')}`)
  if (columns.has('traceId') && (columns.has('duration') || columns.has('end')))
    return ['spans', spanRows(columns, intake)]
  if (columns.has('text')) return ['logs', logRows(columns, intake)]
  if (columns.has('metric') && columns.has('value')) return ['metrics, one a row', longMetricRows(columns, intake)]
  return ['metrics, one a column', wideMetricRows(columns, intake)]
}

/** Works out what a table holds from its header and first rows, then reads every row that way. */
export class TableReader {
  private sample: { position: number; cells: string[] }[] = []
  private read: RowReader | undefined

  constructor(
    private readonly container: string,
    private readonly header: string[],
    private readonly intake: Intake,
  ) {}

  push(position: number, cells: string[]): void {
    if (cells.length !== this.header.length) {
      this.intake.position = position
      this.intake.skip(`it has ${cells.length} cells where the header has ${this.header.length}`)
    } else if (this.read) this.intake.row(position, cells, this.read)
    else if (this.sample.push({ position, cells }) >= SAMPLE_ROWS) this.begin()
  }

  end(): void {
    if (!this.read) this.begin()
  }

  private begin(): void {
    const columns = new Columns(
      this.header,
      this.sample.map(({ cells }) => cells),
    )
    const [content, read] = recognise(columns, this.intake)
    this.read = read
    this.intake.format = `${this.container}: ${content}`
    this.intake.columns.push(
      ...this.header.map((name, index) => ({ name, meaning: columns.meanings[index] ?? 'not used' })),
    )
    for (const { position, cells } of this.sample.splice(0)) this.intake.row(position, cells, read)
  }
}
