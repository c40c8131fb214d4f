import { isObject } from '../../schemas/json.js'
import { parseObject, textOf } from '../../streams/ingest/meaning/attributes.js'

const MAX_DEPTH = 4
const LOGFMT_PAIR = /\s*([\w.@/-]+)=("(?:[^"\\]|\\.)*"|[^\s"]*)(?=\s|$)/gy

/** Serilog's compact format. Without their @ these letters could mean anything. */
const COMPACT_KEYS = new Map(Object.entries({ '@m': 'message', '@mt': 'msg', '@l': 'level', '@x': 'exception' }))

/** The fields of a structured line. Nested keys are joined with dots. */
export type Fields = Map<string, string>

export function flatten(object: Record<string, unknown>, into: Fields = new Map(), prefix = '', depth = 0): Fields {
  for (const [key, value] of Object.entries(object)) {
    if (isObject(value) && depth < MAX_DEPTH) flatten(value, into, `${prefix}${key}.`, depth + 1)
    else into.set(COMPACT_KEYS.get(prefix + key) ?? prefix + key, textOf(value))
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
