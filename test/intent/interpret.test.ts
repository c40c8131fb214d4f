import { expect, test } from 'vitest'
import { withFailures } from '../../offline/intent/failures.js'
import { interpret, type Setting } from '../../offline/intent/interpret.js'
import { InputError } from '../../schemas/errors.js'
import { faultline } from '../cli/faultline.js'
import { writeRecording } from '../evaluation/recordings.js'
import { diagnosis, temporaryFolder } from '../workflows/scenario.js'

/** A Wednesday. */
const nowMs = Date.parse('2025-03-12T16:00:00Z')
const recorded = (from: string, to: string) => ({ recording: { fromMs: Date.parse(from), toMs: Date.parse(to) } })

function range(question: string, setting: Partial<Setting> = {}): string {
  const { fromMs, toMs } = interpret(question, { nowMs, ...setting })
  return [fromMs, toMs]
    .map((ms) => new Date(ms).toISOString().slice(0, 16).replace('2025-', '').replace('T', ' '))
    .join(' / ')
}

test.each([
  ['what broke between 14:00 and 14:30 yesterday?', '03-11 14:00 / 03-11 14:30'],
  ['yesterday 14:00–14:30', '03-11 14:00 / 03-11 14:30'],
  ['the day before yesterday from 9h15 to 10h00', '03-10 09:15 / 03-10 10:00'],
  ['3 days ago, 14:00 to 14:30', '03-09 14:00 / 03-09 14:30'],
  ['between 2 and 3pm', '03-12 14:00 / 03-12 15:00'],
  ['11-1pm today', '03-12 11:00 / 03-12 13:00'],
  ['from 2pm to 2:30', '03-12 14:00 / 03-12 14:30'],
  ['from 2.15 p.m. to 2.45 p.m.', '03-12 14:15 / 03-12 14:45'],
  ['from 11:30 until noon', '03-12 11:30 / 03-12 12:00'],
  ['between 20:00 and 21:00', '03-11 20:00 / 03-11 21:00'],
  ['yesterday afternoon between 2:00 and 2:30', '03-11 14:00 / 03-11 14:30'],
  ['last night from 11:30 to 1:00', '03-11 23:30 / 03-12 01:00'],
  ['last night between 02:00 and 03:00', '03-12 02:00 / 03-12 03:00'],
  ['from 11pm to midnight on Monday', '03-10 23:00 / 03-11 00:00'],
  ['last Wednesday, 23:30 to 24:00', '03-05 23:30 / 03-06 00:00'],
  ['On 4 March 2021, web-2 may have failed from 23:30 to 00:00.', '2021-03-04 23:30 / 2021-03-05 00:00'],
  ['from March 4, 2021, 23:30 to March 6, 2021, at 00:10', '2021-03-04 23:30 / 2021-03-06 00:10'],
  ['Dec 24th 10:00-11:00', '2024-12-24 10:00 / 2024-12-24 11:00'],
  ['on 25/02/2025 from 10:00 to 11:00', '02-25 10:00 / 02-25 11:00'],
  ['from 2025-03-01T10:00:00+02:00 to 2025-03-01T10:00:00Z.', '03-01 08:00 / 03-01 10:00'],
  ['from 2025-03-01T10:00 to 2025-03-01T10:30 CET', '03-01 09:00 / 03-01 09:30'],
  ['2025-03-01 10:00 to 10:30 +05:30', '03-01 04:30 / 03-01 05:00'],
  ['between 1740823200 and 1740825000', '03-01 10:00 / 03-01 10:30'],
  ['yesterday 14:00 to 14:30 UTC+7', '03-11 07:00 / 03-11 07:30'],
  ['today 00:10 to 00:30 Asia/Tokyo', '03-12 15:10 / 03-12 15:30'],
  ['yesterday 2pm to 3pm New York time', '03-11 18:00 / 03-11 19:00'],
  ['yesterday 2pm to 3pm pst', '03-11 22:00 / 03-11 23:00'],
  ['why did latency reach 5 s in the last 20 minutes?', '03-12 15:40 / 03-12 16:00'],
  ['the last 1h30m', '03-12 14:30 / 03-12 16:00'],
  ['the past hour', '03-12 15:00 / 03-12 16:00'],
  ['the last half hour', '03-12 15:30 / 03-12 16:00'],
  ['since 15:10', '03-12 15:10 / 03-12 16:00'],
  ['from 2 hours ago until now', '03-12 14:00 / 03-12 16:00'],
  ['what happened around 3am?', '03-12 02:45 / 03-12 03:15'],
  ['at 14:00 for ten minutes', '03-12 14:00 / 03-12 14:10'],
  ['in the 5 minutes before 14:00', '03-12 13:55 / 03-12 14:00'],
  ['what broke yesterday?', '03-11 00:00 / 03-12 00:00'],
])('"%s" is %s', (question, expected) => expect(range(question)).toBe(expected))

test('the settings apply only where the question is silent', () => {
  expect(range('yesterday 14:00 to 14:30', { timezone: 'Europe/Berlin' })).toBe('03-11 13:00 / 03-11 13:30')
  expect(range('yesterday 14:00 to 14:30 UTC', { timezone: 'Europe/Berlin' })).toBe('03-11 14:00 / 03-11 14:30')
  expect(range('yesterday 14:00 to 14:30 IST', { timezone: 'Asia/Kolkata' })).toBe('03-11 08:30 / 03-11 09:00')
  expect(range('01/02/2025 14:00 to 14:30', { dateOrder: 'day-first' })).toBe('02-01 14:00 / 02-01 14:30')
})

test('the recording supplies the day or the year, if only one fits', () => {
  const overnight = recorded('2022-06-07T20:00Z', '2022-06-08T04:00Z')
  expect(range('01:00 to 02:00', overnight)).toBe('2022-06-08 01:00 / 2022-06-08 02:00')
  expect(range('June 7, 21:00 to 22:00', overnight)).toBe('2022-06-07 21:00 / 2022-06-07 22:00')
  expect(range('Tuesday 21:00 to 22:00', overnight)).toBe('2022-06-07 21:00 / 2022-06-07 22:00')
  expect(range('since 02:00', overnight)).toBe('2022-06-08 02:00 / 2022-06-08 04:00')
  expect(range('yesterday 21:00 to 22:00', overnight)).toBe('03-11 21:00 / 03-11 22:00')
  expect(() => range('01:00 to 02:00', recorded('2022-06-07T00:00Z', '2022-06-08T04:00Z'))).toThrow('add the date')
})

test.each([
  ['what broke?', 'found no time range'],
  ['yesterday between 2 and 3', 'no clear times'],
  ['this morning', 'no clear times'],
  ['from 14:00 to 15', 'one end of the range is not a clear time'],
  ['from 14 to 15:30', 'one end of the range is not a clear time'],
  ['1400 to 1430 yesterday', 'no clear times'],
  ['14:00 to 14:30 local time', '--tz'],
  ['before 14:00', 'only one end'],
  ['14:30 to 14:00', 'ends before it starts'],
  ['14:00 to 25:00', '"25:00" is not a time of day'],
  ['10:00 to 11:00 or 12:00 to 13:00', 'more than one time range'],
  ['February 30, 10:00 to 11:00', 'write the date like'],
  ['on the 4th, 10:00 to 11:00', 'write the date like'],
  ['last week, 10:00 to 11:00', 'names no day'],
  ['01/02/2025 10:00 to 11:00', '--date-order'],
  ['10:00 to 11:00 CST', '--tz'],
  ['10:00 to 11:00 Europe/Nowhere', '--tz'],
  ['10:00 PST to 11:00 CET', 'use one'],
  ['2024-10-27 02:15 to 02:45 Europe/Berlin', 'with an offset'],
  ['six failures in the last hour', 'at most 5'],
  ['1 '.repeat(3000), 'too long'],
])('an unclear question is refused with a remedy (%#)', (question, message) => {
  expect(() => range(question)).toThrow(message)
  expect(() => range(question)).toThrow(InputError)
})

test.each([
  ['cluster-2 had failures', 1],
  ['we saw 500 failures', 1],
  ['two separate incidents', 2],
  ['find the 3 root causes', 3],
  ['the number of failures seen is 2,', 2],
])('"%s" speaks of %i', (words, count) =>
  expect(interpret(`${words} in the last hour`, { nowMs }).failures).toBe(count),
)

test('a second failure is the best cause that is not a symptom of the first', () => {
  const causes = ['cart', 'front', 'mail'].map((name) => diagnosis({}, name).causes[0])
  const verdict = diagnosis({ causes, ruledOut: [{ component: 'front', reason: 'it waits for cart', evidence: [] }] })
  expect(withFailures(verdict, 1)).toBe(verdict)
  expect(withFailures(verdict, 2).causes.map(({ component }) => component)).toEqual(['cart', 'mail', 'front'])
  expect(withFailures(verdict, 2).summary).toContain('Failure 2 of 2: mail, cpu saturation')
  expect(withFailures(verdict, 4).summary).toContain('only 3 of the 4')
})

test('diagnose says how it understood the question, and --tz applies to --from and --to as well', async () => {
  const home = temporaryFolder()
  writeRecording(home, 'cart', {})
  const diagnose = (...args: string[]) => faultline(home, 'diagnose', 'telemetry', '--json', '--tz', '+01:00', ...args)
  const asked = await diagnose('--ask', 'what broke between 11:29 and 11:36?')
  expect(asked.stderr).toContain('understood as 2024-03-01 11:29:00 to 2024-03-01 11:36:00 UTC+01:00')
  expect(JSON.parse(asked.stdout).causes[0].component).toBe('cart')
  expect((await diagnose('--from', '2024-03-01 11:29', '--to', '2024-03-01 11:36')).stdout).toBe(asked.stdout)
  expect((await diagnose('--ask', 'what broke?')).code).toBe(2)
})
