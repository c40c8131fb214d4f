import { InputError } from '../../schemas/errors.js'
import type { Resource } from '../../schemas/telemetry.js'
import { cellAt, FieldNames } from '../../streams/ingest/fields/field-names.js'
import { namesOwner, ownerFields } from '../../streams/ingest/fields/owner.js'
import { ownerOfFile } from '../files/file-name.js'
import { BrokenRow, type Intake } from '../intake.js'
import { isAbsent, looksLikeNumber, NumberParser } from '../values/numbers.js'
import { looksLikeTime, TimeParser } from '../values/times.js'

export type RowReader = (row: string[]) => void

export function most<Item>(items: Item[], test: (item: Item) => boolean): boolean {
  return items.filter(test).length * 2 > items.length
}

/** A table's header and first rows, and the means to read its cells. */
export class Columns extends FieldNames {
  readonly numbers: NumberParser
  readonly timeParser: TimeParser

  constructor(
    header: string[],
    readonly sample: string[][],
    readonly intake: Intake,
    { timeParser = new TimeParser(intake), commaLikely = false, ofLog = false } = {},
  ) {
    super(header, { mapping: intake.settings.columns, ofLog })
    this.timeParser = timeParser
    this.numbers = new NumberParser(intake, commaLikely)
  }

  /** Refuses a mapping that names a column which is not there. */
  checkMapping(): void {
    for (const [role, name] of Object.entries(this.intake.settings.columns ?? {})) {
      if (this.mapped.get(role) === -1)
        throw this.refuse(`the configuration names "${name}" as its ${role} column, but it has none of that name`)
    }
  }

  refuse(cause: string): InputError {
    const names = this.header.slice(0, 12).map((name) => JSON.stringify(name.slice(0, 40)))
    return new InputError(
      `${this.intake.path}: ${cause} (its columns are ${names.join(', ')}${this.header.length > 12 ? ', …' : ''}); "columns" under input.files in the configuration can say what they mean`,
    )
  }

  /** The sample's cells in one column, without the absent ones. */
  cells(index: number): string[] {
    return this.sample.map((row) => cellAt(row, index)).filter((cell) => !isAbsent(cell))
  }

  /** Whether it names a caller and a callee. Columns such as `from` and `to` may hold times instead. */
  hasCall(): boolean {
    return (['caller', 'callee'] as const).every((role) => {
      const [index] = this.candidates(role)
      return index !== undefined && !most(this.cells(index), looksLikeTime)
    })
  }

  /** Also true of a column with nothing in it so far, since it may fill up later. */
  isNumeric(index: number): boolean {
    const cells = this.cells(index).slice(0, 20)
    return !most(cells, (cell) => !looksLikeNumber(cell))
  }
}

/** Claims the columns that say whose row it is. The reader gives undefined for a row that does not say. */
export function namedOwnerColumns(columns: Columns, serviceIndex?: number): (row: string[]) => Resource | undefined {
  return ownerFields(columns, { serviceIndex, service: columns.intake.settings.service })
}

/** Like `namedOwnerColumns`, but a table with no such column belongs to whoever its path names. */
export function ownerColumns(columns: Columns, serviceIndex?: number): (row: string[]) => Resource {
  const isNamed = namesOwner(columns) || (serviceIndex ?? -1) >= 0
  const fallback = isNamed ? undefined : ownerOfFile(columns.intake)
  const ownerOf = namedOwnerColumns(columns, serviceIndex)
  return (row) => {
    const owner = ownerOf(row) ?? fallback
    if (!owner) throw new BrokenRow('it names no service, pod or node')
    return owner
  }
}
