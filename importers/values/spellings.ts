/** A date and time as written, before a zone and the order of day and month are applied. */
export interface WrittenTime {
  /** NaN where a log leaves it out. */
  year: number
  month: number
  day: number
  /** Whether `month` and `day` are only the first and second number, and could be the other way round. */
  unordered: boolean
  /** Undefined for a date alone. */
  clockUs: number | undefined
  /** An offset, an abbreviation or ''. */
  zone: string
}

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']
const MONTH = `(?<name>${MONTHS.join('|')})[a-z]*\\.?`
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|\.)?`
const CLOCK = String.raw`(?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<second>\d\d)(?:[.,:](?<fraction>\d+))?)?(?: ?(?<half>[ap])\.?m\.?)?`
const ZONE = String.raw`(?: ?(?<zone>(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|[A-Z]{1,5}))?`
/** Go and JavaScript repeat the zone by name, and Go adds its monotonic clock. */
const TRAILER = String.raw`(?: [A-Z]{3,5}| [+-]\d+| ?[([][^)\]]*[)\]])?(?: m=\S+)?`
const THEN_CLOCK = `(?:(?:[T_:-]|,? (?:at |@ |- )?)${CLOCK}${ZONE}${TRAILER})?`

const SPELLINGS = [
  String.raw`(?<year>\d{4})[-/.年] ?(?<month>\d\d?)[-/.月] ?(?<day>\d\d?)日?${THEN_CLOCK}`,
  String.raw`(?<year>20\d\d)(?<month>\d\d)(?<day>\d\d)(?:[T _-]?(?<hour>\d\d):?(?<minute>\d\d)(?::?(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?${ZONE})?`,
  String.raw`(?<day>\d\d?)\. ?(?<month>\d\d?)\. ?(?<year>\d{4}|\d\d)${THEN_CLOCK}`,
  String.raw`(?<first>\d\d?)[-/](?<day>\d\d?)[-/](?<year>\d{4}|\d\d)${THEN_CLOCK}`,
  String.raw`${DAY}[-/ ]?${MONTH}[-/ ]?,? ?(?<year>\d{4}|\d\d)${THEN_CLOCK}`,
  String.raw`${MONTH} ${DAY},? (?<year>\d{4})${THEN_CLOCK}`,
  String.raw`${MONTH} ${DAY} ${CLOCK}${ZONE}(?: (?<year>\d{4}))?`,
  String.raw`(?<month>\d\d)(?<day>\d\d) ${CLOCK}`,
].map((spelling) => new RegExp(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\\.?,? )?${spelling}$`, 'i'))

function clockUsOf({ hour, minute, second = '0', fraction = '', half }: Record<string, string | undefined>): number {
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour)
  const seconds = hours * 3600 + Number(minute) * 60 + Number(second)
  if (Number(minute) > 59 || Number(second) > 60 || seconds > 86_400) return Number.NaN
  return seconds * 1e6 + Number(fraction.padEnd(6, '0').slice(0, 6))
}

export function parseWritten(text: string): WrittenTime | undefined {
  if (text.length > 100) return undefined
  const tidy = /[^ -~]| {2}/.test(text) ? text.normalize('NFKC').replace(/\s+/g, ' ').trim() : text
  for (const spelling of SPELLINGS) {
    const parts = spelling.exec(tidy)?.groups
    if (!parts) continue
    return {
      year: Number(parts.year) + (parts.year?.length === 2 ? 2000 : 0),
      month: parts.name ? MONTHS.indexOf(parts.name.toLowerCase()) + 1 : Number(parts.month ?? parts.first),
      day: Number(parts.day),
      unordered: parts.first !== undefined && Number(parts.first) !== Number(parts.day),
      clockUs: parts.hour === undefined ? undefined : clockUsOf(parts),
      zone: parts.zone?.toUpperCase() ?? '',
    }
  }
  return undefined
}

/** How many microseconds a bare epoch counts in. For any date of this century, its size tells. */
export function epochUnitUs(epoch: number): number {
  return epoch < 1e11 ? 1e6 : epoch < 1e14 ? 1e3 : epoch < 1e17 ? 1 : 1e-3
}

/** Nanoseconds overflow a double, so the last three digits are left out. This is also much faster than `Number`. */
function nanosToUs(text: string): number {
  let us = 0
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48
    if (digit < 0 || digit > 9) return Number.NaN
    if (at < text.length - 3) us = us * 10 + digit
  }
  return us
}

/** Reads an epoch in s, ms, µs or ns, also as a spreadsheet groups its digits. NaN for anything else. */
export function epochToUs(text: string): number {
  const exact = text.length === 19 ? nanosToUs(text) : Number.NaN
  if (exact >= 1e15) return exact
  let epoch = Number(text || Number.NaN)
  if (Number.isNaN(epoch)) {
    const [, whole, , fraction = '0'] = /^(\d{1,3}([,.'’\s])\d{3}(?:\2\d{3})+|\d{9,})(?:[.,](\d+))?$/.exec(text) ?? []
    epoch = Number(`${whole?.replace(/\D/g, '')}.${fraction}`)
  }
  return Math.round(epoch * epochUnitUs(epoch))
}
