import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import avsc from 'avsc'
import { z } from 'zod'

type AvroSchema = string | AvroSchema[] | { [key: string]: unknown }

interface Translation {
  type: AvroSchema
  /** Every field has a default, so that any reader opens any writer. */
  fallback: unknown
}

export const Bytes = z.custom<Buffer>((value) => value instanceof Uint8Array)

/** A string that recurs from row to row and from message to message. */
export const Name = z.string()
/** A number that mostly has one of a few values. */
export const Level = z.number()

const pascalCase = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1)

function translate(schema: z.core.$ZodType, name: string): Translation {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) {
    return { type: ['null', translate(schema.unwrap(), name).type], fallback: null }
  }
  if (schema instanceof z.ZodString || schema instanceof z.ZodStringFormat) return { type: 'string', fallback: '' }
  if (schema === Bytes) return { type: 'bytes', fallback: '' }
  if (schema instanceof z.ZodBoolean) return { type: 'boolean', fallback: false }
  if (schema instanceof z.ZodNumber) return { type: schema.isInt ? 'long' : 'double', fallback: 0 }
  if (schema instanceof z.ZodLiteral) {
    return { type: typeof schema.value === 'number' ? 'int' : 'string', fallback: schema.value }
  }
  if (schema instanceof z.ZodEnum) {
    const symbols = schema.options
    return { type: { type: 'enum', name, symbols, default: symbols[0] }, fallback: symbols[0] }
  }
  if (schema instanceof z.ZodArray) {
    return { type: { type: 'array', items: translate(schema.element, name).type }, fallback: [] }
  }
  if (schema instanceof z.ZodObject) {
    const fields = Object.entries<z.ZodType>(schema.shape).map(([key, field]) => {
      const { type, fallback } = translate(field, name + pascalCase(key))
      return { name: key, type, default: fallback }
    })
    const fallback = Object.fromEntries(fields.map((field) => [field.name, field.default]))
    return { type: { type: 'record', name, fields }, fallback }
  }
  throw new Error(`${name}: a zod ${schema._zod.def.type} has no Avro form`)
}

/** Avro has null where zod has an absent key. Returns what removes those nulls, or nothing if there can be none. */
function nullRemover(schema: z.core.$ZodType): ((value: unknown) => unknown) | undefined {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) {
    const inner = nullRemover(schema.unwrap())
    if (schema instanceof z.ZodNullable) return inner && ((value) => (value === null ? null : inner(value)))
    return (value) => (value === null ? undefined : (inner?.(value) ?? value))
  }
  if (schema instanceof z.ZodArray) {
    const inner = nullRemover(schema.element)
    return inner && ((value) => (value as unknown[]).map(inner))
  }
  if (!(schema instanceof z.ZodObject)) return undefined
  const removers = Object.entries<z.ZodType>(schema.shape).map(([key, field]) => [key, nullRemover(field)] as const)
  if (!removers.some(([, remove]) => remove)) return undefined
  return (value) => {
    const record = value as Record<string, unknown>
    const present: Record<string, unknown> = {}
    for (const [key, remove] of removers) {
      const field = remove ? remove(record[key]) : record[key]
      if (field !== undefined) present[key] = field
    }
    return present
  }
}

export interface AvroCodec<Value> {
  /** The name and version that are written beside the bytes, such as "faultline.Diagnosis/1". */
  readonly format: string
  /** What the published .avsc file holds. */
  readonly avroSchema: object
  encode(value: Value): Buffer
  /** Throws on bytes that are not a valid value. */
  decode(bytes: Buffer, format?: string): Value
  /** Whether `decode` takes this format: the present one, or an earlier one. */
  reads(format: string): boolean
}

/** The file in schemas/avro/ that holds a format: "faultline.Diagnosis/1" is in Diagnosis.v1.avsc. */
export const schemaFileOf = (format: string): string => `${format.replace('faultline.', '').replace('/', '.v')}.avsc`

function publishedType(format: string): avsc.Type {
  const path = createRequire(import.meta.url).resolve(`faultline/avro/${schemaFileOf(format)}`)
  return avsc.Type.forSchema(JSON.parse(readFileSync(path, 'utf8')))
}

export function avroTypeOf(name: string, contract: z.ZodObject): { avroSchema: object; type: avsc.Type } {
  const avroSchema = { namespace: 'faultline', ...(translate(contract, name).type as object) }
  return { avroSchema, type: avsc.Type.forSchema(avroSchema as avsc.Schema) }
}

/**
 * One zod contract gives both the Avro schema and the check of what is read, so the two cannot drift apart.
 * Each version in `earlier` is read by its published schema, with defaults for new fields, and then given to its function.
 */
export function avroCodec<Contract extends z.ZodObject>(
  name: string,
  version: number,
  contract: Contract,
  earlier: Record<number, (value: z.infer<Contract>) => z.infer<Contract>> = {},
): AvroCodec<z.infer<Contract>> {
  const { avroSchema, type } = avroTypeOf(name, contract)
  const removeNulls = nullRemover(contract) ?? ((value: unknown) => value)
  const format = `faultline.${name}/${version}`
  const upgrades = new Map(Object.entries(earlier).map(([old, upgrade]) => [`faultline.${name}/${old}`, upgrade]))
  const resolvers = new Map<string, avsc.Resolver>()
  return {
    format,
    avroSchema,
    encode: (value) => type.toBuffer(value),
    reads: (written) => written === format || upgrades.has(written),
    decode(bytes, written = format) {
      const upgrade = upgrades.get(written)
      if (upgrade && !resolvers.has(written)) resolvers.set(written, type.createResolver(publishedType(written)))
      const value = contract.parse(removeNulls(type.fromBuffer(bytes, resolvers.get(written))))
      return upgrade ? upgrade(value) : value
    },
  }
}
