import { mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { z } from 'zod'
import { readJson } from '../io/json-file.js'
import { EnvironmentError, messageOf } from '../schemas/errors.js'

const Later = z.object({ schemaVersion: z.int().min(2) })

export function readVersioned<Value>(path: string, schema: z.ZodType<Value>): Value {
  return readJson(path, (value) => {
    if (Later.safeParse(value).success) throw new Error('a later release of Faultline wrote it')
    return schema.parse(value)
  })
}

/** Writes atomically, through a temporary file. */
export function writeAtomically(path: string, value: unknown): void {
  const draft = `${path}.${process.pid}.tmp`
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(draft, `${JSON.stringify(value)}\n`)
    renameSync(draft, path)
  } catch (error) {
    throw new EnvironmentError(`cannot write ${path}: ${messageOf(error)}`)
  }
}
