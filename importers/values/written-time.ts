import { DateTime, type TokenParser } from 'luxon'

export interface WrittenDate {
  /** NaN where a log leaves it out. */
  year: number
  month: number
  day: number
  /** Whether `month` and `day` are only the first and second number, and could be the other way round. */
  unordered: boolean
}

/** A date and time as written, before a zone and the order of day and month are applied. */
export interface WrittenTime {
  date: WrittenDate
  /** Undefined for a date alone. */
  clockUs: number | undefined
  /** An offset, an abbreviation or ''. */
  zone: string
}

const ENGLISH = { locale: 'en', zone: 'UTC' }
/** Stands in for a missing year, and has a 29 February. */
const LEAP_YEAR = 2000

/** luxon's formats for a date after `tidyDate`. Those in UNORDERED are the two readings of one spelling. */
const UNORDERED = ['M/d/yyyy', 'd/M/yyyy', 'M/d/yy', 'd/M/yy']
const FORMATS = [
  'yyyy/M/d',
  'yyyy.M.d',
  'yyyyMMdd',
  'd.M.yyyy',
  'd.M.yy',
  ...UNORDERED,
  'd MMM yyyy',
  'd MMM yy',
  'MMM d yyyy',
]
/** Syslog's and klog's, with LEAP_YEAR after them. */
const YEARLESS_FORMATS = ['MMM d yyyy', 'MMdd yyyy']

const CLOCK = String.raw`(?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<second>\d\d)(?:[.,:](?<fraction>\d+))?)?(?: ?(?<half>[ap])\.?m\.?)?`
const ZONE = String.raw`(?: ?(?<zone>(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|[A-Z]{1,5}))?`
/** Go and JavaScript repeat the zone by name, and Go adds its monotonic clock. */
const TRAILER = String.raw`(?: [A-Z]{3,5}| [+-]\d+| ?[([][^)\]]*[)\]])?(?: m=\S+)?`
const WITH_CLOCK = [
  String.raw`(?<date>.+?)(?:[T_:]|(?<!^(?:[a-z]+\.?,? )?\w+[-/.] ?\w+\.?)-|,? (?:at |@ |- )?)${CLOCK}${ZONE}${TRAILER}(?: (?<year>\d{4}))?`,
  String.raw`(?<date>20\d{6})[T _-]?(?<hour>\d\d):?(?<minute>\d\d)(?::?(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?${ZONE}`,
].map((spelling) => new RegExp(`^${spelling}$`, 'i'))

/** Drops the weekday, shortens the month's name, and leaves one kind of separator. */
function tidyDate(text: string): string {
  const date = text.replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i, '')
  if (!/[a-z]/i.test(date))
    return date
      .replace(/[-/年月] ?/g, '/')
      .replaceAll('. ', '.')
      .replace('日', '')
  return date
    .replace(/(?<=\d)(st|nd|rd|th)/i, '')
    .replace(/([a-z]{3})[a-z]*/i, ' $1 ')
    .replace(/[-/., ]+/g, ' ')
    .trim()
}

const parsers = new Map<string, TokenParser>()

function parseDate(text: string, formats: string[]): WrittenDate | undefined {
  for (const format of formats) {
    const parser = parsers.get(format) ?? DateTime.buildFormatParser(format, ENGLISH)
    parsers.set(format, parser)
    const { isValid, year, month, day } = DateTime.fromFormatParser(text, parser, ENGLISH)
    if (!isValid || (format === 'yyyyMMdd' && !text.startsWith('20'))) continue
    const unordered = UNORDERED.includes(format) && month !== day
    return unordered && format.startsWith('d')
      ? { year, month: day, day: month, unordered }
      : { year, month, day, unordered }
  }
  return undefined
}

const MAX_REMEMBERED = 10_000
/** A file has few dates, and luxon takes many times as long over one as the rest of a row does. */
const dates = new Map<string, WrittenDate | undefined>()

function dateOf(text: string): WrittenDate | undefined {
  if (dates.has(text)) return dates.get(text)
  if (!/\d{4}|\d\D+\d/.test(text) && !/^[a-z].* \d\d?$/i.test(text)) return undefined
  const tidy = tidyDate(text)
  const dated = parseDate(tidy, FORMATS)
  const yearless = dated ? undefined : parseDate(`${tidy} ${LEAP_YEAR}`, YEARLESS_FORMATS)
  const date = yearless ? { ...yearless, year: Number.NaN } : dated
  if (dates.size >= MAX_REMEMBERED) dates.clear()
  dates.set(structuredClone(text), date)
  return date
}

/** luxon would drop the microseconds. */
function clockUsOf({ hour, minute, second = '0', fraction = '', half }: Record<string, string | undefined>): number {
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour)
  const seconds = hours * 3600 + Number(minute) * 60 + Number(second)
  if (Number(minute) > 59 || Number(second) > 60 || seconds > 86_400) return Number.NaN
  return seconds * 1e6 + Number(fraction.padEnd(6, '0').slice(0, 6))
}

export function parseWritten(text: string): WrittenTime | undefined {
  if (text.length > 100 || text.length < 6) return undefined
  const tidy = /[^ -~]| {2}/.test(text) ? text.normalize('NFKC').replace(/\s+/g, ' ').trim() : text
  for (const spelling of WITH_CLOCK) {
    const parts = spelling.exec(tidy)?.groups
    const date = parts && dateOf(parts.year ? `${parts.date} ${parts.year}` : (parts.date ?? ''))
    if (parts && date) return { date, clockUs: clockUsOf(parts), zone: parts.zone?.toUpperCase() ?? '' }
  }
  // Most cells that come this far are plain numbers.
  const date = /^(?!20\d{6}$)[-+]?\d*\.?\d*$/.test(tidy) ? undefined : dateOf(tidy)
  return date?.year ? { date, clockUs: undefined, zone: '' } : undefined
}
