const MAX_SCANNED_CHARS = 2000
/** Their commands take keys and values without quotes. */
const KEY_VALUE_STORES = /redis|valkey|memcached/
const SINGLE_QUOTED = /'(?:[^'\\]|\\.|'')*(?:'|\\?$)|\$\$.*?(?:\$\$|$)/gs
const DOUBLE_QUOTED = /"(?:[^"\\]|\\.)*(?:"|\\?$)(\s*:)?/gs
const COMMENT = /\/\*.*?(?:\*\/|$)/gs
const NUMBER = /(?<![\w$:@])\d[\w.]*|(?<=":)\d[\w.]*/g
const LIST = /\?(?:\s*,\s*\?)+/g

/** A database statement with a `?` for each literal, and without its comments. */
export function withoutLiterals(statement: string, system: string): string {
  const head = statement.slice(0, MAX_SCANNED_CHARS).trim()
  if (KEY_VALUE_STORES.test(system)) return /^\w*/.exec(head)?.[0] ?? ''
  // Standard SQL puts names in double quotes. MySQL and JSON put strings there, and a JSON key is followed by a colon.
  const quotesStrings = /mysql|maria/.test(system) || head.includes('{"') || head.includes('{ "')
  const unquoted = head.replace(SINGLE_QUOTED, '?')
  return (quotesStrings ? unquoted.replace(DOUBLE_QUOTED, (text, colon) => (colon ? text : '?')) : unquoted)
    .replace(COMMENT, '')
    .replace(NUMBER, '?')
    .replace(LIST, '?')
    .replace(/\s+/g, ' ')
    .trim()
}
