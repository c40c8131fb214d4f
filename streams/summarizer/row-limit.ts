import { keyOf } from '../../analysis/summaries/merge.js'
import type { SummaryRows } from '../../schemas/summary.js'

type Row = SummaryRows[keyof SummaryRows][number]

const sourceOf = (row: Row): string => keyOf(row.service, 'name' in row ? row.name : '')

/** Cuts from whichever service or metric has the most rows, so that its label explosion costs the others nothing. */
export function withinLimit<Kind extends Row>(rows: Kind[], limit: number): Kind[] {
  if (rows.length <= limit) return rows
  const seen = new Map<string, number>()
  const turns = rows.map((row) => {
    const turn = seen.get(sourceOf(row)) ?? 0
    seen.set(sourceOf(row), turn + 1)
    return { row, turn }
  })
  const kept = new Set(turns.toSorted((a, b) => a.turn - b.turn).slice(0, limit))
  return turns.filter((item) => kept.has(item)).map(({ row }) => row)
}
