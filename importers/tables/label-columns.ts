import { spellLabels } from '../../schemas/labels.js'
import type { Resource } from '../../schemas/telemetry.js'
import { cellAt, nameAt } from '../../streams/ingest/fields/field-names.js'
import type { Columns } from './columns.js'

/** Row numbers and remarks, which say nothing about a series. */
export const INCIDENTAL =
  /^(|unnamed\d*|index|idx|indexlevel\d+|id|no|row|rowid|notes?|comments?|remarks?|description)$/

/** The columns that name a call's two ends. */
export type CallColumns = { caller?: number; callee?: number }

const distinct = (columns: Columns, indexes: number[]): number =>
  new Set(columns.sample.map((row) => indexes.map((index) => row[index]).join('\n'))).size

/**
 * Claims the columns that tell series of one name apart: those that separate rows which are otherwise the same,
 * and those that stay the same within a series. One that only changes with time would cut its series into pieces.
 */
export function labelColumns(
  columns: Columns,
  candidates: number[],
  call: CallColumns,
): (row: string[], owner: Resource) => string {
  const withMeaning = (...meanings: string[]): number[] =>
    [...columns.meanings.keys()].filter((index) => meanings.includes(columns.meanings[index] ?? ''))
  const series = withMeaning(
    'service',
    'pod',
    'instance',
    'node',
    'namespace',
    'cluster',
    'version',
    'metric',
    'caller',
    'callee',
  )
  const point = [...series, ...withMeaning('time')]
  const labels = candidates.filter((index) => {
    if (INCIDENTAL.test(columns.keys[index] ?? '')) return false
    const numeric = columns.isNumeric(index) && columns.cells(index).length > 0
    if (numeric && !/(code|status|le|quantile|cpu|core|port|partition|shard)$/.test(columns.keys[index] ?? ''))
      return false
    const separates = distinct(columns, [...point, index]) > distinct(columns, point)
    return separates || distinct(columns, [...series, index]) === distinct(columns, series)
  })
  for (const index of labels) columns.meanings[index] = 'label'
  const values = [...columns.meanings.keys()].filter((index) => /^(value|metric )/.test(columns.meanings[index] ?? ''))
  if (distinct(columns, [...point, ...labels, ...values]) > 1.5 * distinct(columns, [...point, ...labels])) {
    columns.intake.warnings.add(
      'many rows give different values for one series at one time; a column that tells them apart may be missing',
    )
  }
  const [instance = -1] = withMeaning('instance')
  const ends = Object.entries(call)
  if (!labels.length && instance < 0 && !ends.length) return () => ''
  return (row, { service, instance: pod, node }) => {
    // An instance's name may say more than its owner keeps, as in cart-0.outbound.
    const saysMore = !['', service, pod, node, `${node}.${pod}`].includes(nameAt(row, instance))
    const used = (saysMore ? [instance, ...labels] : labels).filter((index) => nameAt(row, index))
    const named = [...used.map((index) => [columns.header[index] ?? '', index] as const), ...ends]
    return spellLabels(named.flatMap(([key, index]) => (nameAt(row, index) ? [[key, cellAt(row, index)]] : [])))
  }
}
