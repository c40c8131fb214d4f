import { statSync } from 'node:fs'
import { DateTime } from 'luxon'
import { InputError } from '../../schemas/errors.js'
import { BrokenRow, DAY_US, type Intake, isPlausible, quoted } from '../intake.js'
import { epochToUs } from './epochs.js'
import { parseWritten, type WrittenDate, type WrittenTime } from './written-time.js'

const MINUTE_US = 60_000_000
/** Only abbreviations that mean one thing: CST, IST and BST do not. */
const ZONE_HOURS: Record<string, number> = {
  Z: 0,
  UT: 0,
  UTC: 0,
  GMT: 0,
  WET: 0,
  WEST: 1,
  CET: 1,
  CEST: 2,
  EET: 2,
  EEST: 3,
  MSK: 3,
  SGT: 8,
  HKT: 8,
  JST: 9,
  KST: 9,
  AEST: 10,
  AEDT: 11,
  EST: -5,
  EDT: -4,
  CDT: -5,
  MST: -7,
  MDT: -6,
  PST: -8,
  PDT: -7,
}
const ISO = /^(\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):\d\d):([0-5]\d)(?:[.,](\d{1,6})\d*)?(Z|[+-]\d\d:?\d\d)?$/
/** Spreadsheets count days from 30 December 1899. */
const SERIAL_OF_1970 = 25_569
const SERIAL_DATE = /^[4-6]\d{4}(?:[.,]\d+)?$/
/** As in 1.70955E+09, where a spreadsheet has dropped the digits that told the seconds. */
const ROUNDED_EPOCH = /^\d[.,]\d{1,8}e\+?\d+$/i

/** Whether the text is a moment in any spelling. Unlike `TimeParser`, it does not ask which. */
export function looksLikeTime(text: string): boolean {
  return parseWritten(text) !== undefined || isPlausible(epochToUs(text)) || (SERIAL_DATE.test(text) && text.length > 9)
}

/** The order that this date proves, 'either' if it could be both, and undefined if the question does not arise. */
export function orderShownBy(written: WrittenTime | undefined): 'day-first' | 'month-first' | 'either' | undefined {
  if (!written?.date.unordered) return undefined
  return written.date.month > 12 ? 'day-first' : written.date.day > 12 ? 'month-first' : 'either'
}

function offsetMinutesOf(zone: string): number | undefined {
  const [, sign, hours, minutes = '0'] = /([+-])(\d\d?):?(\d\d)?$/.exec(zone.replace(/([+-])(\d{3})$/, '$10$2')) ?? []
  if (sign) return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes))
  const known = ZONE_HOURS[zone]
  return known === undefined ? undefined : known * 60
}

/** Reads one file's times. An ambiguous one is an error that names the option to set. */
export class TimeParser {
  private order: string | undefined
  private readonly offsets = new Map<string, number | undefined>()
  private local = { minute: Number.NaN, offset: 0 }
  private midnight: { date?: WrittenDate; timeUs: number } = { timeUs: 0 }
  private last = { minute: '', zone: '', timeUs: 0 }
  private serial = false
  private modified: Date | undefined

  constructor(private readonly intake: Intake) {
    this.order = intake.settings.dateOrder
  }

  /** One date such as 25/03/2024 settles the order for the whole file. */
  learn(texts: string[]): void {
    // Many decimals tell a count of days from a count of seconds.
    this.serial ||= texts.some((text) => SERIAL_DATE.test(text) && looksLikeTime(text))
    this.order ??= texts.map((text) => orderShownBy(parseWritten(text))).find((order) => order && order !== 'either')
  }

  /** Microseconds since 1970, or NaN if the text is no time. */
  tryRead(text: string): number {
    const [, minute, second, fraction = '', zone = ''] = (!this.intake.settings.timeFormat && ISO.exec(text)) || []
    if (!minute) return this.parse(text)
    // Rows come many to a minute, and parsing each in full took a tenth of the time of reading a log.
    if (minute !== this.last.minute || zone !== this.last.zone)
      this.last = { minute, zone, timeUs: this.parse(minute + zone) }
    return this.last.timeUs + Number(second) * 1e6 + Number(fraction.padEnd(6, '0'))
  }

  private parse(text: string): number {
    const { timeFormat } = this.intake.settings
    const formatted = timeFormat
      ? DateTime.fromFormat(text, timeFormat, { zone: this.intake.settings.timezone ?? 'UTC' })
      : undefined
    if (formatted?.isValid) return formatted.toMillis() * 1000
    const epochUs = text.length > 9 && text[4] === '-' ? Number.NaN : epochToUs(text)
    if (isPlausible(epochUs)) {
      if (text.length < 16 && ROUNDED_EPOCH.test(text))
        throw new BrokenRow(`the time ${text} has lost its last digits, probably in a spreadsheet`)
      return epochUs
    }
    const written = parseWritten(text)
    if (written) return this.resolve(written, text)
    return this.serial && SERIAL_DATE.test(text) ? this.fromSerial(text) : epochUs
  }

  read(text: string): number {
    const timeUs = this.tryRead(text)
    if (Number.isNaN(timeUs)) throw new BrokenRow(text ? `${quoted(text)} is not a time` : 'it has no time')
    return timeUs
  }

  private resolve(written: WrittenTime, text: string): number {
    const shown = orderShownBy(written)
    if (shown === 'either' && !this.order) {
      throw new InputError(
        `${this.intake.place}: ${quoted(text)} could have the day or the month first; say which with --date-order day-first or --date-order month-first`,
      )
    }
    if (shown) this.order ??= shown
    const wallUs = this.midnightUsOf(written.date) + (written.clockUs ?? 0)
    if (Number.isNaN(wallUs)) return wallUs
    if (!this.offsets.has(written.zone)) this.offsets.set(written.zone, offsetMinutesOf(written.zone))
    const offset = this.offsets.get(written.zone)
    if (offset !== undefined) return wallUs - offset * MINUTE_US
    if (written.zone && !this.intake.settings.timezone) {
      throw new InputError(
        `${this.intake.place}: the zone ${written.zone} in ${quoted(text)} is unknown or has several meanings; name it with --tz`,
      )
    }
    return this.fromLocal(wallUs)
  }

  private midnightUsOf(date: WrittenDate): number {
    if (date !== this.midnight.date) {
      const [month, day] =
        date.unordered && this.order === 'day-first' ? [date.day, date.month] : [date.month, date.day]
      const midnight = DateTime.utc(date.year || this.yearOf(month, day), month, day, { locale: 'en' })
      this.midnight = { date, timeUs: midnight.toMillis() * 1000 }
    }
    return this.midnight.timeUs
  }

  private fromSerial(text: string): number {
    this.intake.notes.add("its times were read as a spreadsheet's serial dates")
    // Fewer than eight decimals of a day cannot hold milliseconds.
    const stepMs = text.length < 14 ? 1000 : 1
    return this.fromLocal(
      Math.round(((Number(text.replace(',', '.')) - SERIAL_OF_1970) * 86_400_000) / stepMs) * stepMs * 1000,
    )
  }

  private fromLocal(wallUs: number): number {
    const minute = Math.floor(wallUs / MINUTE_US)
    const { timezone } = this.intake.settings
    if (!timezone) this.intake.notes.add('times with no zone were read as UTC (--tz changes that)')
    else if (minute !== this.local.minute && isPlausible(wallUs)) {
      const time = DateTime.fromMillis(minute * 60_000, { zone: 'UTC', locale: 'en' }).setZone(timezone, {
        keepLocalTime: true,
      })
      const readings = time.getPossibleOffsets().map(({ offset }) => offset)
      this.local = { minute, offset: Math.max(...readings) }
      this.intake.notes.add(`times with no zone were read as ${timezone}`)
      if (readings.length > 1)
        this.intake.warnings.add(
          'some times fall in the hour that the end of summer time repeats, and were read as the first',
        )
    }
    return wallUs - this.local.offset * MINUTE_US
  }

  /** Syslog and klog write no year, so it is the latest that does not put the line after the file was saved. */
  private yearOf(month: number, day: number): number {
    this.modified ??= statSync(this.intake.path).mtime
    const year = this.modified.getUTCFullYear()
    this.intake.warnings.add('its times have no year, so the year was taken from when the file was saved')
    return Date.UTC(year, month - 1, day) > this.modified.getTime() + DAY_US / 1000 ? year - 1 : year
  }
}
