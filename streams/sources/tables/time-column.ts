import { BrokenRow, type Intake, quoted } from '../intake.js'
import { epochToUs, writtenToUs } from '../values/time.js'
import { type Columns, cellAt, type Role } from './columns.js'

const timeUsOf = (text: string): number => epochToUs(text) || writtenToUs(text)

/** Claims the column that gives each row's time. A written date is more explicit than a bare number, so it wins. */
export function timeColumn(columns: Columns, role: Role, intake: Intake): (row: string[]) => number {
  const candidates = columns.candidates(role)
  const written = candidates.find((index) => columns.cells(index).some((cell) => writtenToUs(cell)))
  const chosen = written ?? candidates[0] ?? -1
  for (const index of candidates) {
    columns.meanings[index] = index === chosen ? role : 'another time, not used'
    const apart = (row: string[]): boolean =>
      Math.abs(timeUsOf(cellAt(row, index)) - timeUsOf(cellAt(row, chosen))) > 60e6
    if (columns.sample.some(apart)) {
      intake.notes.add(
        `the columns ${columns.header[chosen]} and ${columns.header[index]} disagree; used ${columns.header[chosen]}`,
      )
    }
  }
  return (row) => {
    const timeUs = timeUsOf(cellAt(row, chosen))
    if (Number.isNaN(timeUs)) throw new BrokenRow(`${quoted(cellAt(row, chosen))} is not a time`)
    return timeUs
  }
}
