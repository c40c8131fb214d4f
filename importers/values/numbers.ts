import { InputError } from '../../schemas/errors.js'
import { type Intake, quoted } from '../intake.js'

const ABSENT =
  /^(|nan|[+-]?inf(inity)?|[+-]?∞|null|none|nil|undefined|n\/?a|#n\/a|#div\/0!|<na>|\\n|no data|[-–—?.]|--)$/i
const QUANTITY = /^([+-]?) ?((?:\d|[.,]\d)(?:[\d.,]|[ '’_](?=\d{3}))*)(e[+-]?\d+)? ?([\p{L}%°][\p{L}%/ ]{0,15})?$/iu
/** Either a thousand and more, or one and a fraction. */
const AMBIGUOUS = /^[1-9]\d{0,2}[.,]\d{3}$/

type Decimal = '.' | ','

/** A cell that says there was no reading. */
export function isAbsent(cell: string): boolean {
  return ABSENT.test(cell)
}

function partsOf(cell: string): { sign: string; digits: string; exponent: string; unit: string } | undefined {
  if (cell.length > 60) return undefined
  const tidy = cell
    .normalize('NFKC')
    .replace('−', '-')
    // Accountants and ledgers write a negative number as (3) or 3-.
    .replace(/^\((\d[^()]*)\)$|^(\d[\d.,' ]*)-$/, '-$1$2')
    .replace(/^(true|false)$/i, (word) => (word.length === 4 ? '1' : '0'))
  const [, sign = '', digits, exponent = '', unit = ''] = QUANTITY.exec(tidy) ?? []
  return digits ? { sign, digits: digits.replace(/[ '’_]/g, ''), exponent, unit } : undefined
}

const SHAPES = { '.': /^(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?$/, ',': /^(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?$/ }

/** The decimal marks under which the digits make a number. */
const marksThatFit = (digits: string): Decimal[] => (['.', ','] as const).filter((mark) => SHAPES[mark].test(digits))

export function looksLikeNumber(cell: string): boolean {
  const parts = partsOf(cell)
  return parts !== undefined && marksThatFit(parts.digits).length > 0
}

/** Reads one file's numbers, learning from the cells that leave no doubt whether its decimal mark is a point or a comma. */
export class NumberParser {
  private readonly seen = new Set<Decimal>()
  /** The unit that was written after the number last read; '' for none. */
  unit = ''

  /** `commaLikely`: the file has semicolons, as spreadsheets write where the comma is the decimal mark. */
  constructor(
    private readonly intake: Intake,
    private readonly commaLikely: boolean,
  ) {}

  learn(cells: string[]): void {
    for (const cell of cells) {
      const [mark, other] = marksThatFit(partsOf(cell)?.digits ?? '')
      if (mark && !other) this.seen.add(mark)
    }
  }

  /** NaN if the cell is no number. */
  read(cell: string): number {
    this.unit = ''
    const plain = cell ? Number(cell) : Number.NaN
    if (Number.isFinite(plain) && !(cell[cell.length - 4] === '.' && this.pointMayGroup())) return plain
    const parts = partsOf(cell)
    const marks = parts ? marksThatFit(parts.digits) : []
    if (!parts || !marks.length) return Number.NaN
    if (marks.length === 1) this.learn([cell])
    const mark =
      AMBIGUOUS.test(parts.digits) && !parts.exponent
        ? this.settle(cell)
        : parts.exponent && parts.digits.includes(',')
          ? ','
          : marks[0]
    const digits = mark === '.' ? parts.digits.replaceAll(',', '') : parts.digits.replaceAll('.', '').replace(',', '.')
    const value = Number(parts.sign + digits + parts.exponent)
    this.unit = parts.unit
    return Number.isFinite(value) ? value : Number.NaN
  }

  private pointMayGroup(): boolean {
    const { decimal } = this.intake.settings
    return decimal ? decimal === ',' : this.seen.has(',') || (this.commaLikely && !this.seen.size)
  }

  private settle(cell: string): Decimal {
    const [only, other] = this.seen
    const mark =
      this.intake.settings.decimal ?? (cell.includes('.') && !this.pointMayGroup() ? '.' : other ? undefined : only)
    if (mark) return mark
    throw new InputError(
      `${this.intake.place}: ${quoted(cell)} could have a decimal mark or a thousands separator; set "decimal" to "." or "," for this file under input.files in the configuration`,
    )
  }
}
