import { TimeZone } from '../../schemas/config/input.js'
import { type Question, unclear } from './question.js'

/** IST, CST and BST are left out because each has several meanings. */
const NAMES: Record<string, string> = {
  ...{ Z: 'UTC', UTC: 'UTC', GMT: 'UTC', WET: 'Europe/Lisbon', CET: 'Europe/Berlin', EET: 'Europe/Helsinki' },
  ...{ CEST: 'UTC+2', EEST: 'UTC+3', MSK: 'UTC+3', SGT: 'UTC+8', HKT: 'UTC+8', JST: 'UTC+9', KST: 'UTC+9' },
  ...{ AEST: 'UTC+10', AEDT: 'UTC+11', NZST: 'UTC+12', NZDT: 'UTC+13' },
  ...{ EST: 'UTC-5', EDT: 'UTC-4', CDT: 'UTC-5', MST: 'UTC-7', MDT: 'UTC-6', PST: 'UTC-8', PDT: 'UTC-7' },
  ...{ ET: 'America/New_York', CT: 'America/Chicago', MT: 'America/Denver', PT: 'America/Los_Angeles' },
  ...{ EASTERN: 'America/New_York', CENTRAL: 'America/Chicago', PACIFIC: 'America/Los_Angeles' },
  ...{ MOUNTAIN: 'America/Denver', BEIJING: 'Asia/Shanghai', CHINA: 'Asia/Shanghai', INDIA: 'Asia/Kolkata' },
}

const REGION = '(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)'
const OFFSET = '[+-]\\d{1,2}(?::?\\d\\d)?'
// A bare minus is left alone: "14:00 -14:30" is a range.
const WRITTEN_OUT = new RegExp(
  `\\b${REGION}/[\\w/+-]+|\\b(?:UTC|GMT) ?${OFFSET}|(?<=:\\d\\d ?)\\+\\d\\d(?::?\\d\\d)?|(?<=:\\d\\d )-\\d\\d00\\b|\\b(?:UTC|GMT)\\b`,
  'gi',
)
const AFTER_CLOCK = '(?<=(?:\\d[:h]\\d\\d|\\d ?[aApP]\\.?[mM]\\.?|noon|midnight)[ ,(]{0,3})'
const KNOWN = new RegExp(`${AFTER_CLOCK}(?:${Object.keys(NAMES).join('|')})\\b(?: time\\b)?`, 'gi')
const ABBREVIATION = new RegExp(
  `${AFTER_CLOCK}[A-Z]{1,3}[SD]T\\b|\\b(?:[CIB]ST|(?:local|my|our) time)\\b(?! range)`,
  'g',
)
const PLACE = new RegExp(`${AFTER_CLOCK}(?:in )?((?:[A-Z][a-z]+ ){0,2}[A-Z][A-Za-z]+) time\\b`, 'g')

function zoneOfPlace(place: string): string | undefined {
  const city = `/${place.replaceAll(' ', '_')}`.toLowerCase()
  return Intl.supportedValuesOf('timeZone').find((zone) => zone.toLowerCase().endsWith(city))
}

/** The zone that the question names, else the given one, else UTC. */
export function takeZone(question: Question, given?: string): string {
  const settle = (text: string, zone = given): string => {
    if (zone) return zone
    throw unclear(
      `the time zone "${text}" is unknown or has several meanings`,
      'name it with --tz, such as --tz Asia/Kolkata',
    )
  }
  const zones = new Set([
    ...question.take(WRITTEN_OUT, ([text]) =>
      settle(text, NAMES[text.toUpperCase()] ?? TimeZone.safeParse(text.replace(' ', '')).data),
    ),
    ...question.take(KNOWN, ([text]) => settle(text, NAMES[text.replace(/ .*/, '').toUpperCase()])),
    ...question.take(ABBREVIATION, ([text]) => settle(text, NAMES[text])),
    ...question.take(PLACE, ([text, place = '']) => settle(text, NAMES[place.toUpperCase()] ?? zoneOfPlace(place))),
  ])
  if (zones.size > 1) throw unclear(`the question names the time zones ${[...zones].join(' and ')}`, 'use one')
  return [...zones][0] ?? given ?? 'UTC'
}
