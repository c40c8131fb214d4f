import type { z } from 'zod'
import { firstIssue } from '../schemas/errors.js'
import { BrokenRow } from './intake.js'

/** One item of a JSON format, which is a broken row if it does not fit the schema. */
export function validRow<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value)
  if (!result.success) throw new BrokenRow(firstIssue(result.error))
  return result.data
}
