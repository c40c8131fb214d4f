/*
 * A template is a function of its line alone. Drain and its kin learn from the order in which lines arrive, so two
 * partitions, or a replay, would name the same line differently.
 */

import { operationOf } from '../ingest/logs/request.js'
import { mayBeRequest, requestInText } from '../ingest/logs/request-lines.js'
import { mix } from '../spans/ids.js'

const MAX_WORDS = 12
// A source location already names the statement. The few words after it tell apart the lines of a shared logger.
const WORDS_AFTER_LOCATION = 4
const SCANNED_CHARS = 600
const MAX_WORD_CHARS = 60
const MAX_OPERATION_CHARS = 120

const ERROR_FIELD = /(?:"err(?:or)?"\s*:\s*|\berr(?:or)?=)"((?:[^"\\]|\\.)*)"/
const MESSAGE_FIELD = /(?:"(?:msg|message)"\s*:\s*|\b(?:msg|message)=)"((?:[^"\\]|\\.)*)"/
// A labelled id or a key=value pair, which the template drops whole; or else one word.
const TOKEN =
  /[\p{L}_][\p{L}\p{M}\d_.-]*(?:=(?:"[^"]*"|[^\s,;)\]}]*)|: ?[\da-fA-F-]{8,}\b)|([\p{L}\d_$][\p{L}\p{M}\d_$.#:-]*)/gu
const LOCATION = /^[\p{L}_$][^:]*(?:#|\.\p{L}{1,5}:)\d+:?$/u
const DIGIT = /\d/
// Such as psycopg2.errors.LockNotAvailable.
const CLASS_NAME = /^\p{L}+\d?(?:\.\p{L}+\d?)*\.\p{Lu}\p{L}+:?$/u
// These scripts put no spaces around a number.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]+/gu

// As in "Tue Mar 4" and "04/Mar/2025", whose words change from day to day.
const WRITTEN_DATE =
  /\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d\d?[-/ ])?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?=[-/ ] ?\d)/g

const NOT_ASCII = /[^\t-~]/
// The same as TOKEN for ASCII text, and several times as fast.
const ASCII_TOKEN = new RegExp(TOKEN.source.replaceAll('\\p{L}', 'A-Za-z').replaceAll('\\p{M}', ''), 'g')

function wordsOf(start: string): string {
  const isAscii = !NOT_ASCII.test(start)
  const head = isAscii ? start : start.normalize()
  const request = requestInText(head)
  if (request) return `${operationTemplate(operationOf(request))} ${request.status}`
  const field = head.includes('"') ? (MESSAGE_FIELD.exec(head) ?? ERROR_FIELD.exec(head))?.[1] : undefined
  const line = (field ?? (head.includes('\n') ? head.slice(0, head.indexOf('\n')) : head)).replace(WRITTEN_DATE, '')
  const [message, token] = isAscii ? [line, ASCII_TOKEN] : [line.replace(UNSPACED, ' $& '), TOKEN]
  const words: string[] = []
  let limit = MAX_WORDS
  token.lastIndex = 0
  for (let match = token.exec(message); match; match = token.exec(message)) {
    const word = match[1]
    if (!word) continue
    if (DIGIT.test(word) && !CLASS_NAME.test(word)) {
      if (!LOCATION.test(word)) continue
      limit = Math.min(limit, words.length + 1 + WORDS_AFTER_LOCATION)
    }
    if (words.push(word.slice(-MAX_WORD_CHARS)) >= limit) break
  }
  return words.join(' ') || '(no words)'
}

const [ZERO, NINE] = [0x30, 0x39]
const SHAPES = 2 ** 14
/** The latest template for each hash of a shape, which is a line with all its digits made 0. */
const byShape = { digests: new Int32Array(2 * SHAPES), templates: new Array<string>(SHAPES).fill('') }

/** The words of a line that stay the same from one occurrence to the next. */
export function logTemplate(text: string): string {
  const start = text.slice(0, SCANNED_CHARS)
  let [key, check] = [1, 2]
  for (let at = 0; at < start.length; at++) {
    const code = start.charCodeAt(at)
    const masked = code > ZERO && code <= NINE ? ZERO : code
    key = mix(key, masked)
    check = mix(check, masked)
  }
  const { digests, templates } = byShape
  const slot = key & (SHAPES - 1)
  if (digests[2 * slot] === key && digests[2 * slot + 1] === check) return templates[slot] as string
  const template = wordsOf(start)
  // Which digit it is matters only in a request's status, and in the words that keep their digits.
  if (DIGIT.test(template) || mayBeRequest(start)) return template
  digests[2 * slot] = key
  digests[2 * slot + 1] = check
  templates[slot] = template
  return template
}

const IDENTIFIER = /\?.*|\b(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)[\da-f]{12,}|\d+)\b/gi

/** An operation's name without the ids that would make each request an operation of its own. */
export function operationTemplate(name: string): string {
  return name.slice(0, MAX_OPERATION_CHARS).replace(IDENTIFIER, (id) => (id.startsWith('?') ? '' : '*'))
}
