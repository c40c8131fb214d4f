import { unique } from '../../analysis/collections.js'
import type { Resource } from '../../schemas/telemetry.js'
import { cellAt, nameAt } from '../../streams/ingest/fields/field-names.js'
import { namesOwner } from '../../streams/ingest/fields/owner.js'
import { splitUnit } from '../../streams/ingest/fields/roles.js'
import { stemOf } from '../files/file-name.js'
import { BrokenRow, isPlausible } from '../intake.js'
import { type Columns, most, ownerColumns, type RowReader } from './columns.js'
import { type CallColumns, INCIDENTAL, labelColumns } from './label-columns.js'
import { readingsOf } from './readings.js'
import { selectorIn, seriesNamer } from './series-names.js'
import { timeColumn } from './time-column.js'

/** The columns that hold a long table's values: one called value, or those that its metric column names. */
export function valueColumnOf(columns: Columns): number[] | undefined {
  const [value] = columns.candidates('value')
  if (value !== undefined) return columns.isNumeric(value) ? [value] : undefined
  const names = columns.cells(columns.candidates('metric')[0] ?? -1)
  if (!most(names, (name) => columns.header.includes(name))) return undefined
  return unique(names)
    .map((name) => columns.header.indexOf(name))
    .filter((index) => index >= 0)
}

const unusedColumns = (columns: Columns): number[] =>
  columns.unclaimed().filter((index) => !INCIDENTAL.test(columns.keys[index] ?? ''))

/** With no column known to name the service, a lone column of text is taken for it. */
function guessServiceColumn(columns: Columns): number | undefined {
  const places = (['namespace', 'cluster', 'version'] as const).flatMap((role) => columns.candidates(role))
  const texts = unusedColumns(columns).filter((index) => !columns.isNumeric(index))
  const [only, other] = texts.length > 1 ? texts.filter((index) => !places.includes(index)) : texts
  if (namesOwner(columns) || columns.intake.settings.service || only === undefined) return undefined
  if (other !== undefined) throw columns.refuse('cannot tell which column names the service')
  columns.intake.notes.add(`the column ${columns.header[only]} was taken for the service`)
  return only
}

type Subject = { ownerOf: ((row: string[]) => Resource) | undefined; call: CallColumns }

/** Claims the columns that say what a row is about. A call that names no owner is filed under its callee. */
function subjectColumns(columns: Columns): Subject {
  const isCall = columns.hasCall() && !columns.isNumeric(columns.candidates('callee')[0] ?? -1)
  const call: CallColumns = isCall ? { caller: columns.claim('caller'), callee: columns.claim('callee') } : {}
  const service = isCall && !namesOwner(columns) ? call.callee : guessServiceColumn(columns)
  return { ownerOf: namesOwner(columns) || service !== undefined ? ownerColumns(columns, service) : undefined, call }
}

function memoized<Value>(compute: (key: string) => Value): (key: string) => Value {
  const known = new Map<string, Value>()
  return (key) => {
    if (!known.has(key)) known.set(structuredClone(key), compute(structuredClone(key)))
    return known.get(key) as Value
  }
}

export function longMetricRows(columns: Columns, values: number[]): RowReader {
  const { header, intake } = columns
  const byName = !columns.has('value')
  for (const index of values) columns.claim('value', index)
  const [metric, unitIndex] = [columns.claim('metric'), columns.claim('unit')]
  const timeOf = timeColumn(columns, 'time')
  const { ownerOf, call } = subjectColumns(columns)
  const labelsOf = labelColumns(columns, columns.unclaimed(), call)
  const nameOf = memoized(splitUnit)
  const seriesOf = memoized(seriesNamer(unique(columns.cells(metric).map((cell) => nameOf(cell).name)), intake))
  const [value = -1] = values
  const { unit: headerUnit } = splitUnit(header[value] ?? '')
  const add = readingsOf(columns)
  columns.numbers.learn(values.flatMap((index) => columns.cells(index)))
  return (row) => {
    const timeUs = timeOf(row)
    const { name, unit } = nameOf(nameAt(row, metric))
    const index = byName ? header.indexOf(cellAt(row, metric)) : value
    if (!name || index < 0) throw new BrokenRow(name ? 'no column holds its metric' : 'it names no metric')
    const owner = ownerOf?.(row)
    const series = owner ? (selectorIn(name, intake, owner) ?? { resource: owner, name, labels: '' }) : seriesOf(name)
    const labels = labelsOf(row, series.resource)
    add(
      timeUs,
      labels ? { ...series, labels: [series.labels, labels].filter(Boolean).join(',') } : series,
      nameAt(row, unitIndex) || unit || headerUnit,
      cellAt(row, index),
    )
  }
}

export function wideMetricRows(columns: Columns): RowReader {
  const { header, intake } = columns
  const timeOf = timeColumn(columns, 'time')
  const { ownerOf, call } = subjectColumns(columns)
  const metrics = unusedColumns(columns)
    .filter((index) => columns.isNumeric(index))
    .map((index) => ({ index, ...splitUnit(header[index] ?? '') }))
    .map((metric) =>
      columns.keys[metric.index] === 'value' ? { ...metric, name: stemOf(intake.path) || metric.name } : metric,
    )
  if (!metrics.length) throw columns.refuse('found no column of numbers, log text or spans')
  const named = ownerOf
    ? []
    : metrics
        .map(({ name }) => name)
        .map(
          seriesNamer(
            metrics.map(({ name }) => name),
            intake,
          ),
        )
  for (const [at, { index, name }] of metrics.entries()) {
    const series = named[at]
    columns.meanings[index] = series
      ? `metric ${series.name} of ${series.resource.service || series.resource.node}`
      : `metric ${name}`
    columns.numbers.learn(columns.cells(index).slice(0, 50))
  }
  const labelsOf = labelColumns(columns, ownerOf ? columns.unclaimed() : [], call)
  const add = readingsOf(columns)
  return (row) => {
    const timeUs = timeOf(row)
    const resource = ownerOf?.(row)
    const labels = resource ? labelsOf(row, resource) : ''
    for (const [at, { index, name, unit }] of metrics.entries()) {
      try {
        const series = resource ? { resource, name, labels } : named[at]
        if (series) add(timeUs, series, unit, cellAt(row, index))
      } catch (error) {
        if (!(error instanceof BrokenRow && isPlausible(timeUs))) throw error
        intake.skip(`${error.reason}; the rest of the row was kept`)
      }
    }
  }
}
