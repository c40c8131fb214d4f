import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { z } from 'zod'
import { type AvroCodec, avroCodec, avroTypeOf, Bytes, Name } from './avro.js'
import { StreamReader, Streams, StreamWriter } from './column-streams.js'
import { spellingOf } from './shared-objects.js'

type Row = Record<string, unknown>

/** The values that one field has in all the rows of a table. */
interface Column<Value = unknown> {
  write(values: Value[], to: StreamWriter): void
  read(count: number, from: StreamReader): Value[]
}

function strings(areNames: boolean): Column<string> {
  return {
    write(values, to) {
      let last: string | undefined
      for (let at = 0; at < values.length; at++) {
        const text = values[at] as string
        // Sorted rows repeat their strings, so -1 stands for the one before.
        if (text === last) to.integer(-1)
        else to.string(text)
        last = text
      }
    },
    read(count, from) {
      const values = new Array<string>(count)
      for (let at = 0, last = ''; at < count; at++) {
        const code = from.integer()
        if (code >= 0) last = from.string(code, areNames)
        values[at] = last
      }
      return values
    },
  }
}

const LARGE = 1000

/** V8 gives a field a box of its own in every row, and slows all code that made such rows, once it gets a double. */
function asSmallIntegers(values: number[]): number[] {
  const small = new Array<number>(values.length)
  for (let at = 0; at < values.length; at++) {
    const value = values[at] as number
    if ((value | 0) !== value) return values
    small[at] = value | 0
  }
  return small
}

/** Times are large and close together, so a column begins with a number that is taken from each of its values. */
const INTEGERS: Column<number> = {
  write(values, to) {
    let least = values[0] ?? 0
    for (let at = 0; at < values.length && least >= LARGE; at++) least = Math.min(least, values[at] as number)
    if (least < LARGE) least = 0
    to.integer(least)
    for (let at = 0; at < values.length; at++) to.integer((values[at] as number) - least)
  },
  read(count, from) {
    const least = from.integer()
    const values = new Array<number>(count)
    for (let at = 0; at < count; at++) values[at] = least + from.integer()
    return asSmallIntegers(values)
  },
}

/** Most readings are counts, which are written as twice their value. Any other number is a 1, and a double. */
const NUMBERS: Column<number> = {
  write(values, to) {
    for (let at = 0; at < values.length; at++) {
      const value = values[at] as number
      const isWhole = Number.isInteger(value) && Math.abs(value) < 2 ** 48 && !Object.is(value, -0)
      to.integer(isWhole ? 2 * value : 1)
      if (!isWhole) to.doubles.push(value)
    }
  },
  read(count, from) {
    const values = new Array<number>(count)
    for (let at = 0; at < count; at++) {
      const twice = from.integer()
      values[at] = twice === 1 ? from.double() : twice / 2
    }
    return asSmallIntegers(values)
  },
}

const FLAGS: Column<boolean> = {
  write(values, to) {
    for (let at = 0; at < values.length; at++) to.integer(values[at] ? 1 : 0)
  },
  read(count, from) {
    const values = new Array<boolean>(count)
    for (let at = 0; at < count; at++) values[at] = from.integer() === 1
    return values
  },
}

const BLOBS: Column<Buffer> = {
  write: (values, to) => void to.blobs.push(...values),
  read: (count, from) => Array.from({ length: count }, () => from.blob()),
}

/** For a field that may be `absent`: which rows have it, and then their values. */
function sparse(inner: Column, absent: null | undefined): Column {
  return {
    write(values, to) {
      const present: unknown[] = []
      for (let at = 0; at < values.length; at++) {
        to.integer(values[at] === absent ? 0 : 1)
        if (values[at] !== absent) present.push(values[at])
      }
      if (present.length > 0) inner.write(present, to)
    },
    read(count, from) {
      const places: number[] = []
      for (let at = 0; at < count; at++) if (from.integer() === 1) places.push(at)
      const present = places.length > 0 ? inner.read(places.length, from) : []
      const values = new Array<unknown>(count).fill(absent)
      for (let at = 0; at < places.length; at++) values[places[at] as number] = present[at]
      return values
    },
  }
}

/** Most lists of a large window are one of these two, so the rows that are read share them. Frozen lists are slow to read. */
const COMMON_LISTS: Record<'empty' | 'one', unknown[]> = { empty: [], one: [1] }

/** Each list's length, and then all their items. */
function lists(inner: Column): Column<unknown[]> {
  return {
    write(values, to) {
      let total = 0
      for (const { length } of values) {
        to.integer(length)
        total += length
      }
      const items = new Array<unknown>(total)
      let next = 0
      for (const list of values) for (let at = 0; at < list.length; at++) items[next++] = list[at]
      if (items.length > 0) inner.write(items, to)
    },
    read(count, from) {
      const ends = new Array<number>(count)
      let total = 0
      for (let at = 0; at < count; at++) {
        total += Math.abs(from.integer())
        ends[at] = total
      }
      if (total > from.bytesLeft) throw new Error('a list is longer than its message')
      const items = total > 0 ? inner.read(total, from) : []
      return ends.map((end, at) => {
        const start = at > 0 ? (ends[at - 1] as number) : 0
        if (start === end) return COMMON_LISTS.empty
        return end - start === 1 && items[start] === 1 ? COMMON_LISTS.one : items.slice(start, end)
      })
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

function table({ shape }: z.ZodObject, shared: z.ZodType[]): Column<Row> {
  const columns = Object.values<z.ZodType>(shape).map((field) => columnOf(field, shared))
  const { toColumns, toRows } = transposers(shape)
  return {
    write(rows, to) {
      for (const [at, values] of toColumns(rows).entries()) columns[at]?.write(values, to)
    },
    read: (count, from) => toRows(columns.map((column) => column.read(count, from))),
  }
}

/** Objects that recur from message to message: 0 for the next new one, or else 1 plus its place in the column. */
function sharedObjects(contract: z.ZodObject): Column<Row> {
  const spelling = spellingOf(contract)
  return {
    write(objects, to) {
      const places = new Map<Row, number>()
      for (const object of objects) {
        const place = places.get(object)
        to.integer(place ?? 0)
        if (place !== undefined) continue
        places.set(object, places.size + 1)
        to.objects.push(spelling.textOf(object))
      }
    },
    read(count, from) {
      const distinct: Row[] = []
      const objects = new Array<Row>(count)
      for (let at = 0; at < count; at++) {
        const place = from.integer() || distinct.push(spelling.objectOf(from.object()))
        const object = distinct[place - 1]
        if (!object) throw new Error('an object is missing')
        objects[at] = object
      }
      return objects
    },
  }
}

function columnOf(schema: z.core.$ZodType, shared: z.ZodType[]): Column {
  if (schema instanceof z.ZodOptional) return sparse(columnOf(schema.unwrap(), shared), undefined)
  if (schema instanceof z.ZodNullable) return sparse(columnOf(schema.unwrap(), shared), null)
  if (schema instanceof z.ZodArray) return lists(columnOf(schema.element, shared))
  if (schema instanceof z.ZodObject) return shared.includes(schema) ? sharedObjects(schema) : table(schema, shared)
  if (schema instanceof z.ZodNumber) return schema.isInt ? INTEGERS : NUMBERS
  if (schema instanceof z.ZodBoolean) return FLAGS
  if (schema === Bytes) return BLOBS
  const isText =
    schema instanceof z.ZodString ||
    schema instanceof z.ZodEnum ||
    (schema instanceof z.ZodLiteral && typeof schema.value === 'string')
  if (!isText) throw new Error(`a zod ${schema._zod.def.type} has no form as a column`)
  return strings(schema === Name || !(schema instanceof z.ZodString))
}

export interface ColumnOptions<Value> {
  /** The versions that were stored as plain Avro records, as for `avroCodec`. */
  earlier: Record<number, (value: Value) => Value>
  /** The contracts of objects that recur from message to message, such as resources. */
  shared?: z.ZodType[]
  /** Compresses the Avro with raw deflate. */
  deflate?: boolean
}

/** A low `memLevel` makes short blocks, so each stream gets a code of its own. That saves a tenth. */
export const DEFLATE = { level: 3, memLevel: 5 }
const MAX_INFLATED_BYTES = 512 * 2 ** 20
let scratch = Buffer.allocUnsafeSlow(2 ** 16)

/**
 * An Avro codec for large tables, which it stores a column at a time. That compresses far better than rows do, and the
 * rows that it reads share their strings. Only the layout of what is read is checked, and not the contract's bounds.
 * Its Avro schema describes the streams, and has that of the rows under `columnsOf`.
 */
export function columnCodec<Contract extends z.ZodObject>(
  name: string,
  version: number,
  contract: Contract,
  { earlier, shared = [], deflate = false }: ColumnOptions<z.infer<Contract>>,
): AvroCodec<z.infer<Contract>> {
  const column = table(contract, shared)
  const { avroSchema, type } = avroTypeOf(name, Streams)
  const asRows = avroCodec(name, version, contract, earlier)
  return {
    ...asRows,
    avroSchema: { ...avroSchema, columnsOf: asRows.avroSchema },
    encode(value) {
      const writer = new StreamWriter()
      column.write([value], writer)
      const { streams } = writer
      // `encode` gives less than 0 by the bytes that did not fit.
      let length = type.encode(streams, scratch)
      if (length < 0) {
        scratch = Buffer.allocUnsafeSlow(2 * (scratch.length - length))
        length = type.encode(streams, scratch)
      }
      const avro = scratch.subarray(0, length)
      return deflate ? deflateRawSync(avro, DEFLATE) : Buffer.from(avro)
    },
    decode(bytes, format = asRows.format) {
      if (format !== asRows.format) return asRows.decode(bytes, format)
      const avro = deflate ? inflateRawSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES }) : bytes
      const reader = new StreamReader(type.fromBuffer(avro))
      const [value] = column.read(1, reader)
      if (reader.bytesLeft > 0) throw new Error('it has more columns than its format')
      return value as z.infer<Contract>
    },
  }
}
