import type { z } from 'zod'
import { BrokenRow } from './intake.js'

export function firstIssue({ issues: [issue] }: z.ZodError): string {
  return [issue?.path.join('.'), issue?.message].filter(Boolean).join(': ')
}

/** One item of a JSON format, which is a broken row if it does not fit the schema. */
export function validRow<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value)
  if (!result.success) throw new BrokenRow(firstIssue(result.error))
  return result.data
}
