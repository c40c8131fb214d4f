import { InputError } from '../../../schemas/errors.js'
import type { Resource } from '../../../schemas/telemetry.js'
import { BrokenRow, type Intake, quoted } from '../intake.js'
import { resourceOf } from '../resource.js'
import { type Columns, cellAt, type RowReader, splitUnit } from './columns.js'
import { resourceColumns } from './resource-columns.js'
import { splitSeriesNames } from './series-names.js'
import { timeColumn } from './time-column.js'

function addReading(
  intake: Intake,
  timeUs: number,
  resource: Resource,
  name: string,
  unit: string,
  cell: string,
): void {
  if (/^(nan|[+-]?inf|)$/i.test(cell)) return
  const value = Number(cell)
  if (!Number.isFinite(value)) throw new BrokenRow(`${quoted(cell)} is not a number`)
  intake.add({ signal: 'metric', timeUs, resource, name, unit, labels: '', kind: 'gauge', value, observations: null })
}

export function longMetricRows(columns: Columns, intake: Intake): RowReader {
  const timeOf = timeColumn(columns, 'time', intake)
  const ownerOf = resourceColumns(columns)
  const [metric, value] = [columns.claim('metric'), columns.claim('value')]
  return (row) => {
    const { name, unit } = splitUnit(cellAt(row, metric))
    if (!name) throw new BrokenRow('it names no metric')
    addReading(intake, timeOf(row), ownerOf(row), name, unit, cellAt(row, value))
  }
}

export function wideMetricRows(columns: Columns, intake: Intake): RowReader {
  const timeOf = timeColumn(columns, 'time', intake)
  const ownerOf =
    columns.has('service') || columns.has('pod') || columns.has('node') ? resourceColumns(columns) : undefined
  const series = columns.unclaimed().map((index) => ({ index, ...splitUnit(columns.header[index] ?? '') }))
  const splits = ownerOf ? [] : splitSeriesNames(series.map(({ name }) => name))
  const owners = splits.map((split) => resourceOf({ service: split?.service }))
  if (splits.includes(undefined)) throw new InputError(`${intake.path}: cannot tell which service the columns describe`)
  for (const { index } of series) columns.meanings[index] = 'metric'
  return (row) => {
    const timeUs = timeOf(row)
    const owner = ownerOf?.(row)
    for (const [at, { index, name, unit }] of series.entries()) {
      addReading(
        intake,
        timeUs,
        owner ?? (owners[at] as Resource),
        splits[at]?.metric ?? name,
        unit,
        cellAt(row, index),
      )
    }
  }
}
