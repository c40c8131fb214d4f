import { plain } from './terminal.js'

export const decimal = (figure: number | null | undefined, absent = '-'): string => figure?.toFixed(2) ?? absent

/** Lines up the cells: the first `textColumns` to the left, the others to the right. */
export function aligned(rows: string[][], textColumns = 1): string[] {
  const cells = rows.map((row) => row.map(plain))
  const width = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0))
  const pad = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(width(column)) : cell.padStart(width(column))
  return cells.map((row) => `  ${row.map(pad).join('  ')}`.trimEnd())
}
