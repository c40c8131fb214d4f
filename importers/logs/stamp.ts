const CLOCK = String.raw`\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M\b)?`
const ZONE = String.raw`(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[CEW]ES?T|[ECMP][SD]T|[JKIB]ST)\b)?`
const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)'
const SPELLINGS = [
  String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?[T ]${CLOCK}${ZONE}`,
  String.raw`\d\d?[-/. ](?:\d\d?|${MONTH})[-/. ]\d{4}(?::|,? )${CLOCK}${ZONE}`,
  String.raw`(?:[A-Z][a-z]{2} )?${MONTH} +\d\d?,? (?:\d{4},? )?${CLOCK}(?: 20\d\d\b)?`,
  // klog, as in E0304 12:00:00.123456
  String.raw`(?<=^[IWEF])\d{4} ${CLOCK}`,
  String.raw`(?<=^\[?)1\d{9}(?:\.\d+|\d{3}|\d{6}|\d{9})?(?=[\s\]])`,
]
const STAMP = new RegExp(String.raw`(?<!\d)(?:${SPELLINGS.join('|')})`)
/** An access log has the client's address and the user before its time; prose that mentions a time has more. */
const BEFORE = /^(?:\S+ \S+ \S+ \[|\S{0,30} {0,4}[[(]?)$/

export interface Stamp {
  time: string
  /** The line without its time. */
  rest: string
  leading: boolean
}

/** The time at or near the start of a line of plain text. */
export function stampOf(line: string): Stamp | undefined {
  const match = STAMP.exec(line.slice(0, 160))
  const before = match && line.slice(0, match.index)
  if (!match || before === null || /^\s/.test(before) || !BEFORE.test(before)) return undefined
  const bracketed = /[[(]$/.test(before)
  const after = line.slice(match.index + match[0].length).replace(bracketed ? /^[\])]:? ?/ : /^:?[ \t]/, '')
  const kept = (bracketed ? before.slice(0, -1) : before).trim()
  return { time: match[0], rest: kept ? `${kept} ${after}` : after, leading: !kept }
}
