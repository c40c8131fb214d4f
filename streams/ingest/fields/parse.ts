import { isObject } from '../../../schemas/json.js'
import { parseObject, textOf } from '../meaning/attributes.js'

const MAX_DEPTH = 4
const LOGFMT_PAIR = /\s*([\w.@/-]+)=("(?:[^"\\]|\\.)*"|[^\s"]*)(?=\s|$)/gy

/** Serilog's compact format. Without their @ these letters could mean anything. */
const COMPACT_KEYS = new Map(Object.entries({ '@m': 'message', '@mt': 'msg', '@l': 'level', '@x': 'exception' }))

/** The fields of a structured line. Nested keys are joined with dots. */
export type Fields = Map<string, string>

/** log4j2 and protobuf write a time as whole seconds and nanoseconds. */
function epochIn({
  epochSecond,
  nanoOfSecond,
  seconds = epochSecond,
  nanos = nanoOfSecond,
}: Record<string, unknown>): string {
  return typeof seconds === 'number' && typeof nanos === 'number' ? `${seconds}${String(nanos).padStart(9, '0')}` : ''
}

/** Values that one tool writes as a list, and the fields that they stand for. */
const LISTS = new Map<string, (items: unknown[]) => [string, string][]>([
  // journald gives a message that has control characters as its bytes.
  ['MESSAGE', (bytes) => [['MESSAGE', Buffer.from(bytes.map(Number)).toString()]]],
  // Datadog's "env:prod".
  [
    'attributes.tags',
    (tags) =>
      tags.map((tag) => {
        const [key, ...value] = textOf(tag).split(':')
        return [`labels.${key}`, value.join(':')]
      }),
  ],
])

export function flatten(object: Record<string, unknown>, into: Fields = new Map(), prefix = '', depth = 0): Fields {
  for (const key in object) {
    const [name, value] = [prefix + key, object[key]]
    if (isObject(value) && depth < MAX_DEPTH) {
      const epoch = epochIn(value)
      if (epoch) into.set(name, epoch)
      else flatten(value, into, `${name}.`, depth + 1)
    } else if (Array.isArray(value) && LISTS.has(name))
      for (const field of LISTS.get(name)?.(value) ?? []) into.set(...field)
    else into.set(COMPACT_KEYS.get(name) ?? name, textOf(value))
  }
  return into
}

function unquote(value: string): string {
  try {
    return value.startsWith('"') ? JSON.parse(value) : value
  } catch {
    return value.slice(1, -1)
  }
}

/** The fields of a line of JSON or logfmt; undefined for plain text. */
export function fieldsIn(line: string): Fields | undefined {
  const object = parseObject(line)
  if (object) return flatten(object)
  if (!/^[\w.@/-]+=/.test(line)) return undefined
  const pairs = [...line.matchAll(LOGFMT_PAIR)]
  const whole = pairs.length > 1 && pairs.reduce((length, [pair]) => length + pair.length, 0) >= line.trimEnd().length
  return whole ? new Map(pairs.map(([, key = '', value = '']) => [key, unquote(value)])) : undefined
}

const MAX_SHAPES = 1000

/** Builds a reader once for each set of field names, and reads a line's values with it. */
export function byShape<Result>(
  readerFor: (names: string[], sample: string[]) => (row: string[]) => Result,
): (fields: Fields) => Result {
  const readers = new Map<string, (row: string[]) => Result>()
  return (fields) => {
    const names = [...fields.keys()]
    const row = [...fields.values()]
    const shape = names.join('\n')
    let read = readers.get(shape)
    if (!read) {
      if (readers.size >= MAX_SHAPES) readers.clear()
      read = readerFor(names, row)
      readers.set(shape, read)
    }
    return read(row)
  }
}
