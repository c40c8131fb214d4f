import type { ColumnRole } from '../../../schemas/config/input.js'
import { keyOf, keysFor, logKeysFor, type Role, withoutEnvelope } from './roles.js'

/** '' for a column that the table lacks. */
export function cellAt(row: string[], index: number): string {
  return index < 0 ? '' : (row[index] ?? '')
}

/** Like `cellAt`, and '' too for the words that tools write in place of a missing name or id. */
export function nameAt(row: string[], index: number): string {
  const cell = cellAt(row, index)
  return cell.length <= 4 && /^(null|nan|n\/a|-)$/i.test(cell) ? '' : cell
}

export interface FieldOptions {
  /** From a role to the name of the field that has it. */
  mapping?: Partial<Record<ColumnRole, string>> | undefined
  /** Whether these are the fields of a log's line, which may be nested and have further names. */
  ofLog?: boolean
}

/** The names of a table's columns or of a structured line's fields. Each can be claimed for one meaning. */
export class FieldNames {
  readonly meanings: (string | undefined)[]
  readonly keys: string[]
  readonly ofLog: boolean
  protected readonly mapped = new Map<string, number>()
  private readonly innerKeys: string[]

  constructor(
    readonly header: string[],
    { mapping = {}, ofLog = false }: FieldOptions = {},
  ) {
    this.ofLog = ofLog
    this.keys = header.map(keyOf)
    this.innerKeys = ofLog ? header.map((name) => keyOf(withoutEnvelope(name))) : this.keys
    this.meanings = header.map(() => undefined)
    for (const [role, name] of Object.entries(mapping)) {
      this.mapped.set(role, header.includes(name) ? header.indexOf(name) : this.keys.indexOf(keyOf(name)))
    }
  }

  /** The unclaimed fields that have one of these keys, in the keys' order. Nested fields come last. */
  named(wanted: string[]): number[] {
    const reserved = [...this.mapped.values()]
    const free = this.unclaimed().filter((index) => !reserved.includes(index))
    const among = (keys: string[]): number[] => wanted.flatMap((key) => free.filter((index) => keys[index] === key))
    return this.ofLog ? [...new Set([...among(this.keys), ...among(this.innerKeys)])] : among(this.keys)
  }

  /** The unclaimed fields that could have this role, best first. */
  candidates(role: Role): number[] {
    if (this.mapped.has(role)) return this.unclaimed().filter((index) => index === this.mapped.get(role))
    return this.named(this.ofLog ? [...keysFor(role), ...logKeysFor(role)] : keysFor(role))
  }

  has(role: Role): boolean {
    return this.candidates(role).length > 0
  }

  /** The index of the best field for the role, or -1. */
  claim(role: Role, index = this.candidates(role)[0] ?? -1): number {
    if (index >= 0) this.meanings[index] = role
    return index
  }

  unclaimed(): number[] {
    return [...this.header.keys()].filter((index) => !this.meanings[index])
  }

  isNested(index: number): boolean {
    return this.keys[index] !== this.innerKeys[index]
  }
}
