import { cellAt } from '../../streams/ingest/fields/field-names.js'
import { unitOfHeader } from '../../streams/ingest/fields/roles.js'
import { BrokenRow, isPlausible, quoted } from '../intake.js'
import { epochToUs, epochUnitUs } from '../values/epochs.js'
import { convertUnit, isTimeUnit } from '../values/units.js'
import type { Columns } from './columns.js'

const UNITS = ['ns', 'us', 'ms', 's']
const MIN_PAIRS = 5

const columnWith = (columns: Columns, ...meanings: string[]): number =>
  columns.meanings.findIndex((meaning) => meanings.includes(meaning ?? ''))

/** The shortest unit in which children start while their parents still run. */
function unitFromNesting(columns: Columns, index: number, startOf: (row: string[]) => number): string | undefined {
  const [id, parentId, start] = [
    columnWith(columns, 'spanId'),
    columnWith(columns, 'parentSpanId'),
    columnWith(columns, 'start', 'time'),
  ]
  const timed = columns.sample.filter((row) => isPlausible(columns.timeParser.tryRead(cellAt(row, start))))
  const spans = new Map(timed.map((row) => [cellAt(row, id), row]))
  const usPerUnit = timed
    .flatMap((child) => {
      const parent = spans.get(cellAt(child, parentId))
      const ratio = parent ? (startOf(child) - startOf(parent)) / columns.numbers.read(cellAt(parent, index)) : 0
      return ratio > 0 && Number.isFinite(ratio) ? [ratio] : []
    })
    .sort((a, b) => a - b)
  // The median, with room to spare, since clocks on two machines disagree.
  const typical = usPerUnit.length >= MIN_PAIRS ? usPerUnit[usPerUnit.length >> 1] : undefined
  return typical === undefined ? undefined : UNITS.find((unit) => convertUnit(3, unit, 'us') >= typical)
}

/** The unit of the table's epochs, as a last guess for its durations. */
function unitOfTimes(columns: Columns): string {
  const [start = ''] = columns.cells(columnWith(columns, 'start', 'time'))
  const unitUs = isPlausible(epochToUs(start)) ? epochUnitUs(Number(start)) : 1e3
  return unitUs < 1 ? 'ns' : unitUs === 1 ? 'us' : 'ms'
}

/** Claims the duration column. Its unit comes from the cell, the configuration, the header or, failing those, a guess. */
export function durationColumn(columns: Columns, startOf: (row: string[]) => number): (row: string[]) => number {
  const { numbers, intake } = columns
  const index = columns.claim('duration')
  const inHeader = unitOfHeader(columns.header[index] ?? '')
  numbers.learn(columns.cells(index))
  const stated = intake.settings.durationUnit ?? (isTimeUnit(inHeader) ? inHeader : undefined)
  const unit = stated ?? unitFromNesting(columns, index, startOf) ?? unitOfTimes(columns)
  const unitUs = convertUnit(1, unit, 'us')
  const warning = `its durations have no unit, and were read as ${unit} ("durationUnit" under input.files sets it)`
  return (row) => {
    const value = numbers.read(cellAt(row, index))
    const durationUs = numbers.unit ? convertUnit(value, numbers.unit, 'us') : value * unitUs
    if (Number.isNaN(durationUs)) throw new BrokenRow(`${quoted(cellAt(row, index))} is not a duration`)
    if (!stated && !numbers.unit) intake.warnings.add(warning)
    return Math.round(durationUs)
  }
}
