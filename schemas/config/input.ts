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
  match: z
    .string()
    .min(1)
    .describe('The end of a path, in which `*` stands for any part of a name and `**` for any folders.'),
  ignore: z.boolean().optional().describe('Leaves the files unread.'),
  service: z.string().min(1).optional().describe('Whose telemetry it is, where the file does not say.'),
  timezone: TimeZone.optional().describe('As input.timezone.'),
  dateOrder: DateOrder.optional().describe('As input.dateOrder.'),
  timeFormat: z
    .string()
    .min(1)
    .optional()
    .describe("How times are written, in luxon's tokens, such as `yyyy.MM.dd HH-mm-ss`."),
  encoding: z.string().min(1).optional().describe("The text's encoding, such as utf-8 or gbk. Unset: it is detected."),
  decimal: z.enum(['.', ',']).optional().describe('The decimal mark.'),
  durationUnit: z.enum(['ns', 'us', 'ms', 's']).optional().describe('The unit of durations that name none.'),
  columns: z
    .partialRecord(ColumnRole, z.string().min(1))
    .optional()
    .describe('From a meaning to the header of the column that has it.'),
})
export type FileRule = z.infer<typeof FileRule>

const Pattern = z
  .string()
  .min(1)
  .refine((pattern) => succeeds(() => new RegExp(pattern)), 'expected a regular expression')

export const inputConfig = {
  input: z
    .strictObject({
      timezone: TimeZone.optional().describe('The zone of times that name none. Unset: UTC.'),
      dateOrder: DateOrder.optional().describe('For dates such as 03/04/2024, where the file does not settle it.'),
      files: z
        .array(FileRule)
        .default([])
        .describe('Rules for some of the files. Every rule that matches applies, a later one over an earlier one.'),
    })
    .prefault({}),
  redaction: z
    .strictObject({
      enabled: z.boolean().default(true).describe('Whether secrets and personal data are removed from telemetry.'),
      patterns: z
        .array(Pattern)
        .default([])
        .describe('Regular expressions to remove as well as the built-in ones. Keep them free of nested repeats.'),
    })
    .prefault({}),
}
