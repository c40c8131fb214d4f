import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { z } from 'zod'
import { type AvroCodec, avroCodec, avroTypeOf, Bytes, Level, Name } from './avro.js'
import { BLOBS, type Column, FLAGS, INTEGERS, LEVELS, lists, NUMBERS, sparse, strings } from './column-kinds.js'
import { present, StreamReader, Streams, StreamWriter } from './column-streams.js'
import { spellingOf } from './shared-objects.js'

type Row = Record<string, unknown>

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
        objects[at] = present(distinct[place - 1], 'an object')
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
  if (schema === Level) return LEVELS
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
