import { groupBy } from '../../analysis/collections.js'
import { keyOf } from '../../analysis/summaries/merge.js'
import type { SummaryRows } from '../../schemas/summary.js'

type Row = SummaryRows[keyof SummaryRows][number]

/** The first item of each list, then the second of each, and so on. */
function inTurns<Item>(lists: Iterable<Item[]>): Item[] {
  return [...lists]
    .flatMap((items) => items.map((item, turn) => ({ item, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ item }) => item)
}

/** The rows over the limit: those of the service with the most, and among them those of its largest metric. */
export function rowsOverLimit<Kind extends Row>(rows: Kind[], limit: number): Set<Kind> {
  if (rows.length <= limit) return new Set()
  const ofServices = [...groupBy(rows, ({ service, namespace }) => keyOf(service, namespace)).values()]
  const ranked = ofServices.map((own) => inTurns(groupBy(own, (row) => ('name' in row ? row.name : '')).values()))
  return new Set(inTurns(ranked).slice(limit))
}
