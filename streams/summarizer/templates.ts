/*
 * A template is a function of its line alone. Drain and its kin learn from the order in which lines arrive, so two
 * partitions, or a replay, would name the same line differently.
 */

const MAX_WORDS = 12
// A source location already names the statement. The few words after it tell apart the lines of a shared logger.
const WORDS_AFTER_LOCATION = 4
const SCANNED_CHARS = 600
const MAX_WORD_CHARS = 60
const MAX_OPERATION_CHARS = 120

const SEVERITIES: Record<string, number> = {
  trace: 1,
  debug: 5,
  info: 9,
  information: 9,
  notice: 10,
  warn: 13,
  warning: 13,
  err: 17,
  error: 17,
  severe: 17,
  emerg: 21,
  crit: 21,
  critical: 21,
  fatal: 21,
  panic: 21,
}
const LEVELS = Object.keys(SEVERITIES).join('|')
const LEVEL_FIELD = new RegExp(`(?:level|lvl|severity)"?\\s*[=:]\\s*"?(${LEVELS})\\b`, 'i')
const LEVEL_IN_CAPITALS = new RegExp(`\\b(${LEVELS.toUpperCase()})\\b`)
const LEVEL_AS_PREFIX = new RegExp(`(?:^|\\[)(${LEVELS})[:\\]]`, 'i')
const KLOG_PREFIX = /^([IWEF])\d{4} /
const KLOG_SEVERITIES: Record<string, number> = { I: 9, W: 13, E: 17, F: 21 }
const CRASH =
  /\b\w+(?:Exception|Error)\b:|^Traceback |^[\w.]+\.errors\.\w+:|^fatal error: |\bsegmentation fault\b|\bout of memory\b/i

const FAILED_REQUEST =
  /\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) \S+(?: HTTP\/[\d.]+)?"? 5\d\d\b|\bstatus(?:_?code)?"?[=:] ?"?5\d\d\b/i

/** OpenTelemetry's severity number for a line that has no field for it, or 0. */
export function severityInText(text: string): number {
  const head = text.slice(0, SCANNED_CHARS)
  const level = (LEVEL_FIELD.exec(head) ?? LEVEL_IN_CAPITALS.exec(head) ?? LEVEL_AS_PREFIX.exec(head))?.[1]
  // An access log has no level, or calls every request INFO.
  if (FAILED_REQUEST.test(head)) return 17
  if (level) return SEVERITIES[level.toLowerCase()] ?? 0
  return KLOG_SEVERITIES[KLOG_PREFIX.exec(head)?.[1] ?? ''] ?? (CRASH.test(head) ? 17 : 0)
}

const ERROR_FIELD = /(?:"err(?:or)?"\s*:\s*|\berr(?:or)?=)"((?:[^"\\]|\\.)*)"/
const MESSAGE_FIELD = /(?:"(?:msg|message)"\s*:\s*|\b(?:msg|message)=)"((?:[^"\\]|\\.)*)"/
// A labelled id or a key=value pair, which the template drops whole; or else one word.
const TOKEN = /[\p{L}_][\p{L}\d_.-]*(?:=(?:"[^"]*"|[^\s,;)\]}]*)|: ?[\da-fA-F-]{8,}\b)|([\p{L}\d_$][\p{L}\d_$.#:-]*)/gu
const LOCATION = /^[\p{L}_$][^:]*(?:#|\.\p{L}{1,5}:)\d+:?$/u
const DIGIT = /\d/
// Such as psycopg2.errors.LockNotAvailable.
const CLASS_NAME = /^\p{L}+\d?(?:\.\p{L}+\d?)*\.\p{Lu}\p{L}+:?$/u
// These scripts put no spaces around a number.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]+/gu

/** The words of a line that stay the same from one occurrence to the next. */
export function logTemplate(text: string): string {
  const head = text.slice(0, SCANNED_CHARS)
  const message = (MESSAGE_FIELD.exec(head) ?? ERROR_FIELD.exec(head))?.[1] ?? head.split('\n', 1)[0] ?? ''
  const words: string[] = []
  let limit = MAX_WORDS
  for (const [, word] of message.replace(UNSPACED, ' $& ').matchAll(TOKEN)) {
    if (!word) continue
    if (DIGIT.test(word) && !CLASS_NAME.test(word)) {
      if (!LOCATION.test(word)) continue
      limit = Math.min(limit, words.length + 1 + WORDS_AFTER_LOCATION)
    }
    if (words.push(word.slice(-MAX_WORD_CHARS)) >= limit) break
  }
  return words.join(' ') || '(no words)'
}

const IDENTIFIER = /\?.*|\b(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)[\da-f]{12,}|\d+)\b/gi

/** An operation's name without the ids that would make each request an operation of its own. */
export function operationTemplate(name: string): string {
  return name.slice(0, MAX_OPERATION_CHARS).replace(IDENTIFIER, (id) => (id.startsWith('?') ? '' : '*'))
}
