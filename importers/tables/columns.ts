import { InputError } from '../../schemas/errors.js'
import type { Intake } from '../intake.js'
import { Clock, looksLikeTime } from '../values/clock.js'
import { isAbsent, looksLikeNumber, Numbers } from '../values/numbers.js'
import { keyOf, keysFor, type Role } from './roles.js'

export type RowReader = (row: string[]) => void

/** '' for a column that the table lacks. */
export function cellAt(row: string[], index: number): string {
  return index < 0 ? '' : (row[index] ?? '')
}

/** Like `cellAt`, and '' too for the words that tools write in place of a missing name or id. */
export function nameAt(row: string[], index: number): string {
  const cell = cellAt(row, index)
  return cell.length <= 4 && /^(null|nan|n\/a|-)$/i.test(cell) ? '' : cell
}

export function most<Item>(items: Item[], test: (item: Item) => boolean): boolean {
  return items.filter(test).length * 2 > items.length
}

/** A table's header and first rows, and the means to read its cells. Each column can be claimed for one meaning. */
export class Columns {
  readonly meanings: (string | undefined)[]
  readonly keys: string[]
  readonly numbers: Numbers
  private readonly mapped = new Map<string, number>()

  constructor(
    readonly header: string[],
    readonly sample: string[][],
    readonly intake: Intake,
    readonly clock = new Clock(intake),
    commaLikely = false,
  ) {
    this.keys = header.map(keyOf)
    this.meanings = header.map(() => undefined)
    this.numbers = new Numbers(intake, commaLikely)
    for (const [role, name] of Object.entries(intake.settings.columns ?? {})) {
      this.mapped.set(role, header.includes(name) ? header.indexOf(name) : this.keys.indexOf(keyOf(name)))
    }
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

  /** The unclaimed columns that could have this role, best first. */
  candidates(role: Role): number[] {
    const free = this.unclaimed()
    if (this.mapped.has(role)) return free.filter((index) => index === this.mapped.get(role))
    const reserved = [...this.mapped.values()]
    return keysFor(role).flatMap((key) => free.filter((index) => this.keys[index] === key && !reserved.includes(index)))
  }

  has(role: Role): boolean {
    return this.candidates(role).length > 0
  }

  /** The index of the best column for the role, or -1. */
  claim(role: Role, index = this.candidates(role)[0] ?? -1): number {
    if (index >= 0) this.meanings[index] = role
    return index
  }

  unclaimed(): number[] {
    return [...this.header.keys()].filter((index) => !this.meanings[index])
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
    return !cells.length || most(cells, looksLikeNumber)
  }
}
