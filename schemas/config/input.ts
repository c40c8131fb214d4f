import { z } from 'zod'

function succeeds(attempt: () => unknown): boolean {
  try {
    attempt()
    return true
  } catch {
    return false
  }
}

const OFFSET = /^(?:UTC|GMT)?([+-](?:0?\d|1[0-4])(?::?[0-5]\d)?)$/i

/** An IANA name, or an offset such as +08:00 or UTC+8. Once read, luxon accepts it. */
export const TimeZone = z
  .string()
  .refine(
    (zone) => zone === 'UTC' || OFFSET.test(zone) || succeeds(() => new Intl.DateTimeFormat('en', { timeZone: zone })),
    'expected a time zone such as Europe/Berlin, UTC or +08:00',
  )
  .transform((zone) => zone.replace(OFFSET, (_, offset: string) => `UTC${offset.replace(/(\d):?(\d\d)$/, '$1:$2')}`))

export const DateOrder = z.enum(['day-first', 'month-first'], 'expected day-first or month-first')

/** What a table's column can mean. */
export const ColumnRole = z.enum([
  'time',
  'start',
  'end',
  'duration',
  'service',
  'pod',
  'instance',
  'node',
  'environment',
  'version',
  'namespace',
  'cluster',
  'metric',
  'value',
  'unit',
  'traceId',
  'spanId',
  'parentSpanId',
  'operation',
  'kind',
  'status',
  'success',
  'peer',
  'text',
  'level',
  'event',
  'caller',
  'callee',
])
export type ColumnRole = z.infer<typeof ColumnRole>

const FileRule = z.strictObject({
  /** The end of a path, in which `*` stands for any part of a name and `**` for any folders. */
  match: z.string().min(1),
  ignore: z.boolean().optional(),
  /** Whose telemetry it is, where the file does not say. */
  service: z.string().min(1).optional(),
  timezone: TimeZone.optional(),
  dateOrder: DateOrder.optional(),
  /** In luxon's tokens, such as `yyyy.MM.dd HH-mm-ss`. */
  timeFormat: z.string().min(1).optional(),
  /** Such as utf-8 or gbk. Unset, UTF-8, UTF-16 and Windows-1252 are told apart by the content. */
  encoding: z.string().min(1).optional(),
  decimal: z.enum(['.', ',']).optional(),
  durationUnit: z.enum(['ns', 'us', 'ms', 's']).optional(),
  /** From a meaning to the header of the column that has it. */
  columns: z.partialRecord(ColumnRole, z.string().min(1)).optional(),
})
export type FileRule = z.infer<typeof FileRule>

const Pattern = z
  .string()
  .min(1)
  .refine((pattern) => succeeds(() => new RegExp(pattern)), 'expected a regular expression')

export const inputConfig = {
  input: z
    .strictObject({
      /** For times written with no zone. Unset, they are UTC. */
      timezone: TimeZone.optional(),
      /** For dates such as 03/04/2024, where the file does not settle it. */
      dateOrder: DateOrder.optional(),
      files: z.array(FileRule).default([]),
    })
    .prefault({}),
  redaction: z
    .strictObject({
      enabled: z.boolean().default(true),
      /** Removed as well as the built-in ones. */
      patterns: z.array(Pattern).default([]),
    })
    .prefault({}),
}
