import { ZodError } from 'zod'
import { InputError, messageOf } from '../schemas/errors.js'
import { readText } from './text-file.js'

function describe(error: unknown): string {
  if (error instanceof SyntaxError) return `not valid JSON: ${error.message.replace(/\s+/g, ' ')}`
  if (!(error instanceof ZodError)) return messageOf(error)
  return error.issues.map(({ path, message }) => (path.length ? `"${path.join('.')}": ${message}` : message)).join('; ')
}

/** Reads one piece of a user's file, and names its place if it is wrong. */
export function readAt<Value>(place: string, read: () => Value): Value {
  try {
    return read()
  } catch (error) {
    throw new InputError(`${place}: ${describe(error)}`)
  }
}

export function readJson<Value>(path: string, parse: (value: unknown) => Value): Value {
  const text = readText(path)
  return readAt(path, () => parse(JSON.parse(text)))
}

export function readJsonLines<Row>(path: string, parse: (value: unknown) => Row): Row[] {
  const text = readText(path)
  if (text.trimStart().startsWith('[')) throw new InputError(`${path}: expected one JSON object a line, and not a list`)
  return text
    .split('\n')
    .flatMap((line, index) => (line.trim() ? [readAt(`${path}:${index + 1}`, () => parse(JSON.parse(line)))] : []))
}
