import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { z } from 'zod'
import { type AvroCodec, avroCodec, avroTypeOf, Bytes } from './avro.js'
import { sharedObjects } from './shared-objects.js'

type Row = Record<string, unknown>

/** The strings of one message, each stored once. A column holds 0 for the next new one, or else 1 plus its place. */
class Dictionary {
  private readonly places = new Map<string, number>()
  private read = 0

  constructor(readonly strings: string[] = []) {}

  codeOf(text: string): number {
    const place = this.places.get(text)
    if (place === undefined) this.places.set(text, this.strings.push(text))
    return place ?? 0
  }

  textOf(code: number): string {
    const text = this.strings[code === 0 ? this.read++ : code - 1]
    if (typeof text !== 'string') throw new Error('a string is missing')
    return text
  }
}

/** The values that one field has in all the rows of a table. */
interface Column<Value = unknown, Packed = unknown> {
  contract: z.ZodType
  pack(values: Value[], dictionary: Dictionary): Packed
  unpack(packed: Packed, dictionary: Dictionary): Value[]
}

const Integers = z.array(z.int())

function checked<Item>(items: Item[], length: number): Item[] {
  if (items.length !== length) throw new Error('its columns differ in length')
  return items
}

const STRINGS: Column<string, number[]> = {
  contract: Integers,
  pack(values, dictionary) {
    // Sorted rows repeat their strings, so -1 stands for the one before.
    return values.map((text, at) => (at > 0 && text === values[at - 1] ? -1 : dictionary.codeOf(text)))
  },
  unpack(codes, dictionary) {
    const values: string[] = []
    for (const code of codes) values.push(code < 0 ? (values[values.length - 1] ?? '') : dictionary.textOf(code))
    return values
  },
}

const LARGE = 1000

/** Times are large and close together, so large integers are stored less the least of them. */
const INTEGERS: Column<number, { least: number; rest: number[] }> = {
  contract: z.object({ least: z.int(), rest: Integers }),
  pack(values) {
    let least = values[0] ?? 0
    for (const value of values) least = Math.min(least, value)
    if (least < LARGE) least = 0
    return { least, rest: least === 0 ? values : values.map((value) => value - least) }
  },
  unpack: ({ least, rest }) => (least === 0 ? rest : rest.map((value) => value + least)),
}

/** Most readings are counts, which take a few bytes as integers. Each other number is a 1 there, and a double. */
const NUMBERS: Column<number, { twice: number[]; others: number[] }> = {
  contract: z.object({ twice: Integers, others: z.array(z.number()) }),
  pack(values) {
    const isWhole = (value: number): boolean =>
      Number.isInteger(value) && Math.abs(value) < 2 ** 48 && !Object.is(value, -0)
    return {
      twice: values.map((value) => (isWhole(value) ? 2 * value : 1)),
      others: values.filter((value) => !isWhole(value)),
    }
  },
  unpack({ twice, others }) {
    let next = 0
    return twice.map((value) => (value === 1 ? (others[next++] ?? 0) : value / 2))
  },
}

/** For a field that may be `absent`: which rows have it, and their values. */
function sparse(inner: Column, absent: null | undefined): Column<unknown, { has: boolean[]; values: unknown }> {
  return {
    contract: z.object({ has: z.array(z.boolean()), values: inner.contract }),
    pack: (values, dictionary) => ({
      has: values.map((value) => value !== absent),
      values: inner.pack(
        values.filter((value) => value !== absent),
        dictionary,
      ),
    }),
    unpack({ has, values }, dictionary) {
      const present = checked(inner.unpack(values, dictionary), has.filter(Boolean).length)
      let next = 0
      return has.map((isPresent) => (isPresent ? present[next++] : absent))
    },
  }
}

function lists(inner: Column): Column<unknown[], { lengths: number[]; items: unknown }> {
  return {
    contract: z.object({ lengths: Integers, items: inner.contract }),
    pack(values, dictionary) {
      const items: unknown[] = []
      for (const list of values) for (const item of list) items.push(item)
      return { lengths: values.map((list) => list.length), items: inner.pack(items, dictionary) }
    },
    unpack({ lengths, items }, dictionary) {
      const all = inner.unpack(items, dictionary)
      let end = 0
      const values = lengths.map((length) => {
        end += length
        return all.slice(end - length, end)
      })
      checked(all, end)
      return values
    },
  }
}

/**
 * Compiles the loops between rows and columns, as avsc compiles its readers. Loops that take the keys from a list are
 * several times slower. The keys are those of our own contracts.
 */
function transposers(shape: z.ZodObject['shape']): {
  toColumns(rows: Row[]): unknown[][]
  toRows(columns: unknown[][]): Row[]
} {
  const fields = Object.entries(shape).map(([key, field], at) => ({
    key: JSON.stringify(key),
    column: `column${at}`,
    isOptional: field instanceof z.ZodOptional,
  }))
  const each = (write: (field: (typeof fields)[number]) => string): string => fields.map(write).join('')
  const columns = `[${each(({ column }) => `${column},`)}]`
  return new Function(`return {
    toColumns(rows) {
      ${each(({ column }) => `const ${column} = new Array(rows.length);`)}
      for (let at = 0; at < rows.length; at++) { ${each(({ key, column }) => `${column}[at] = rows[at][${key}];`)} }
      return ${columns}
    },
    toRows: (${columns}) => column0.map((_, at) => {
      const row = { ${each(({ key, column, isOptional }) => (isOptional ? '' : `${key}: ${column}[at],`))} };
      ${each(({ key, column, isOptional }) => (isOptional ? `if (${column}[at] !== undefined) row[${key}] = ${column}[at];` : ''))}
      return row
    }),
  }`)()
}

function table({ shape }: z.ZodObject, shared: z.ZodType[]): Column<Row, Row> {
  const fields = Object.entries<z.ZodType>(shape).map(([key, field]) => ({ key, column: columnOf(field, shared) }))
  const { toColumns, toRows } = transposers(shape)
  return {
    contract: z.object(Object.fromEntries(fields.map(({ key, column }) => [key, column.contract]))),
    pack(rows, dictionary) {
      const columns = toColumns(rows)
      return Object.fromEntries(fields.map(({ key, column }, at) => [key, column.pack(columns[at] ?? [], dictionary)]))
    },
    unpack(packed, dictionary) {
      const columns = fields.map(({ key, column }) => column.unpack(packed[key], dictionary))
      for (const values of columns) checked(values, columns[0]?.length ?? 0)
      return toRows(columns)
    },
  }
}

function columnOf(schema: z.core.$ZodType, shared: z.ZodType[]): Column {
  if (schema instanceof z.ZodOptional) return sparse(columnOf(schema.unwrap(), shared), undefined)
  if (schema instanceof z.ZodNullable) return sparse(columnOf(schema.unwrap(), shared), null)
  if (schema instanceof z.ZodArray) return lists(columnOf(schema.element, shared))
  if (schema instanceof z.ZodObject) return shared.includes(schema) ? sharedObjects(schema) : table(schema, shared)
  if (schema instanceof z.ZodNumber) return schema.isInt ? INTEGERS : NUMBERS
  const isText =
    schema instanceof z.ZodString ||
    schema instanceof z.ZodEnum ||
    (schema instanceof z.ZodLiteral && typeof schema.value === 'string')
  if (isText) return STRINGS
  if (schema !== Bytes && !(schema instanceof z.ZodBoolean))
    throw new Error(`a zod ${schema._zod.def.type} has no form as a column`)
  return { contract: z.array(schema), pack: (values) => values, unpack: (values: unknown[]) => values }
}

export interface ColumnOptions<Value> {
  /** The versions that were stored as plain Avro records, as for `avroCodec`. */
  earlier: Record<number, (value: Value) => Value>
  /** The contracts of objects that recur from message to message, such as resources. */
  shared?: z.ZodType[]
  /** Compresses the Avro with raw deflate. */
  deflate?: boolean
}

const MAX_INFLATED_BYTES = 512 * 2 ** 20
let scratch = Buffer.allocUnsafeSlow(2 ** 16)

/**
 * An Avro codec for large tables, which it stores a column at a time. That compresses far better than rows do, and the
 * rows that it reads share their strings. Only the layout of what is read is checked, and not the contract's bounds.
 */
export function columnCodec<Contract extends z.ZodObject>(
  name: string,
  version: number,
  contract: Contract,
  { earlier, shared = [], deflate = false }: ColumnOptions<z.infer<Contract>>,
): AvroCodec<z.infer<Contract>> {
  const column = table(contract, shared)
  const { avroSchema, type } = avroTypeOf(name, z.object({ strings: z.string(), columns: column.contract }))
  const asRows = avroCodec(name, version, contract, earlier)
  return {
    ...asRows,
    avroSchema,
    encode(value) {
      const dictionary = new Dictionary()
      const packed = { columns: column.pack([value], dictionary), strings: JSON.stringify(dictionary.strings) }
      // `encode` gives less than 0 by the bytes that did not fit.
      let length = type.encode(packed, scratch)
      if (length < 0) {
        scratch = Buffer.allocUnsafeSlow(2 * (scratch.length - length))
        length = type.encode(packed, scratch)
      }
      const avro = scratch.subarray(0, length)
      return deflate ? deflateRawSync(avro, { level: 3 }) : Buffer.from(avro)
    },
    decode(bytes, format = asRows.format) {
      if (format !== asRows.format) return asRows.decode(bytes, format)
      const { strings, columns } = type.fromBuffer(
        deflate ? inflateRawSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES }) : bytes,
      )
      return checked(column.unpack(columns, new Dictionary(JSON.parse(strings))), 1)[0] as z.infer<Contract>
    },
  }
}
