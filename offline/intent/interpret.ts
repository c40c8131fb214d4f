import { DateTime } from 'luxon'
import type { Config } from '../../schemas/config/config.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import { takeFailureCount } from './failures.js'
import { inOneUnit } from './lengths.js'
import { type Pieces, takePieces } from './pieces.js'
import { Question, unclear } from './question.js'
import { EXAMPLE, rangeOn } from './range.js'

export interface Setting extends Pick<Config['input'], 'timezone' | 'dateOrder'> {
  nowMs: number
  /** What the telemetry covers. It supplies the date, or the year, that a question leaves out. */
  recording?: TimeRange
}

export interface Intent extends TimeRange {
  failures: number
  /** The zone in which the question's times were read. */
  zone: string
}

const MAX_CHARACTERS = 4000
const MAX_RECORDED_DAYS = 400
/** Without this check, such a question would be taken to ask about the whole day. */
const VAGUE_TIME =
  /\b(morning|afternoon|evening|(to)?night|lunch\w*|o'clock|\d{4} ?(and|to|-) ?\d{4}(?!-)|(at|around) \d+|(between|from) \d+ ?(and|to|-) ?\d+(?![\d-]))\b/i

function recordedDays({ fromMs, toMs }: TimeRange, zone: string): DateTime[] {
  const last = DateTime.fromMillis(toMs, { zone }).startOf('day')
  const days = Array.from({ length: MAX_RECORDED_DAYS }, (_, back) => last.minus({ days: back }))
  return days.filter((day) => day.plus({ days: 1 }).toMillis() > fromMs).reverse()
}

/** The recording's own day where the question leaves that open and only one fits; otherwise what the clock says. */
function chooseDate(pieces: Pieces, { nowMs, recording }: Setting): DateTime {
  const {
    days: [named],
    moments,
    today,
    zone,
  } = pieces
  const stamp = moments.find((moment) => 'atMs' in moment)
  if (!named && stamp) return DateTime.fromMillis(stamp.atMs, { zone }).startOf('day')
  if (!named && !moments.length) return today
  if (!recording) {
    const isAhead = !named && rangeOn(today, pieces, nowMs).fromMs >= nowMs
    return named?.date ?? today.minus({ days: Number(isAhead) })
  }
  const possible = recordedDays(recording, zone).filter((day) => named?.fits(day) ?? true)
  const covered = possible.filter((day) => {
    const { fromMs, toMs } = rangeOn(day, pieces, nowMs)
    // "Since 02:00" would otherwise fit every earlier day too.
    return fromMs <= recording.toMs && (toMs === nowMs ? fromMs : toMs - 1) >= recording.fromMs
  })
  if (covered.length < 2) return covered[0] ?? possible[0] ?? named?.date ?? today
  const [earliest, latest] = [covered[0]?.toISODate(), covered.at(-1)?.toISODate()]
  throw unclear(
    `the recording has that time on ${covered.length} days, from ${earliest} to ${latest}`,
    `add the date, such as "on ${latest}"`,
  )
}

/** Reads the time range and the number of failures from a question. One that is unclear gets an InputError. */
export function interpret(text: string, setting: Setting): Intent {
  if (text.length > MAX_CHARACTERS) throw unclear('the question is too long', `keep it to ${MAX_CHARACTERS} characters`)
  const plain = text.normalize('NFKC').replace(/\p{Pd}/gu, '-')
  const question = new Question(inOneUnit(plain.replace(/\s+/g, ' ')))
  const pieces = takePieces(question, setting.nowMs, setting)
  const { moments, days, length, zone } = pieces
  if (!moments.length && (days.length ? length : length?.tie !== 'last')) {
    throw unclear('found no time range in the question', `add one, ${EXAMPLE}`)
  }
  if (!moments.length && VAGUE_TIME.test(pieces.text)) {
    throw unclear('the question gives a day but no clear times', `add them, ${EXAMPLE}`)
  }
  if (moments.length > 2 || new Set(days.map(({ date }) => date.toMillis())).size > (moments.length || 2)) {
    throw unclear('the question names more than one time range', 'keep only its start and its end')
  }
  const range = rangeOn(chooseDate(pieces, setting), pieces, setting.nowMs)
  if (!(range.fromMs < range.toMs))
    throw unclear('the range ends before it starts', 'put the earlier time first, or give each its date')
  const dataEndMs = setting.recording?.toMs ?? Number.NaN
  if (range.toMs === setting.nowMs && range.fromMs < dataEndMs) range.toMs = Math.min(range.toMs, dataEndMs)
  return { ...range, zone, failures: takeFailureCount(question) }
}
