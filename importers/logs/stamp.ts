const CLOCK = String.raw`\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M\b)?`
const ZONE = String.raw`(?:Z| ?[+-]\d\d:?\d\d| ?\+[01]\d(?= )| (?:UTC|GMT|[CEW]ES?T|[ECMP][SD]T|[JKIB]ST)\b)?`
const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)'
const LEVEL = '(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)'
const SPELLINGS = [
  String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T ]| - )${CLOCK}${ZONE}`,
  String.raw`\d\d?[-/. ](?:\d\d?|${MONTH})[-/. ]\d{4}(?::|,? )${CLOCK}${ZONE}`,
  String.raw`(?<=^\[?)\d\d?[-/.](?:\d\d?|${MONTH})[-/.]\d\d,? ${CLOCK}${ZONE}`,
  String.raw`(?:[A-Z][a-z]{2} )?${MONTH} +\d\d?,? (?:\d{4},? )?${CLOCK}(?:(?: UTC| GMT)? 20\d\d\b)?`,
  // klog and glog, as in E0304 12:00:00.123456
  String.raw`(?<=^[IWEF])(?:20\d\d)?\d{4} ${CLOCK}`,
  String.raw`(?<=^\[?)20\d{6}[-T ]${CLOCK}`,
  String.raw`(?<=^\[?)1\d{9}(?:\.\d+|\d{3}|\d{6}|\d{9})?(?=[\s\]])`,
]
const STAMP = new RegExp(String.raw`(?<!\d)(?:${SPELLINGS.join('|')})`)

/** What may stand before a line's time. Prose that mentions a time has more. */
const BEFORE = new RegExp(
  `^(?:${[
    String.raw`\S{0,30} {0,4}[[(]?`,
    // An access log's site, addresses and user, or HAProxy's client.
    String.raw`(?:\S+ ){2,7}\[(?<= - \S+ \[)|\S+ \S+ \S+ \[|\S+:\d+ \[`,
    // Cassandra's level and thread.
    String.raw`\[?${LEVEL} *\]? +(?:\[[^\]]*\] )?\[?`,
  ].join('|')})$`,
)

/** Layouts that begin with a year of two digits: Spark's, HDFS's and old MySQL's. */
const YEAR_FIRST = [
  new RegExp(String.raw`^(\d\d)[-/](\d\d)[-/](\d\d) (\d\d):(\d\d):(\d\d(?:[.,]\d+)?) (?=(?:\[[^\]]*\] )?${LEVEL} )`),
  /^(\d\d)([01]\d)([0-3]\d) +([0-2]?\d):?([0-5]\d):?([0-5]\d) /,
]

export interface Stamp {
  time: string
  /** The line without its time. */
  rest: string
  leading: boolean
  /** The time as it was written, where it was taken to begin with the year but could be read otherwise. */
  ambiguous?: string
}

/** The time at or near the start of a line of plain text. */
export function stampOf(line: string): Stamp | undefined {
  for (const layout of YEAR_FIRST) {
    const [whole, year, month, day, ...clock] = layout.exec(line) ?? []
    if (!whole) continue
    const stamp = {
      time: `20${year}-${month}-${day} ${clock.join(':')}`,
      rest: line.slice(whole.length),
      leading: true,
    }
    return /^\d\d\D/.test(whole) ? { ...stamp, ambiguous: whole.trim() } : stamp
  }
  const match = STAMP.exec(line.slice(0, 160))
  const before = match && line.slice(0, match.index)
  if (!match || before === null || /^\s/.test(before) || !BEFORE.test(before)) return undefined
  const bracketed = /[[(]$/.test(before)
  const after = line.slice(match.index + match[0].length).replace(bracketed ? /^[\])]:? ?/ : /^:?[ \t]/, '')
  const kept = (bracketed ? before.slice(0, -1) : before).trim()
  return { time: match[0], rest: kept ? `${kept} ${after}` : after, leading: !kept }
}
