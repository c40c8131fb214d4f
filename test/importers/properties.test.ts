import fc from 'fast-check'
import { DateTime } from 'luxon'
import { expect, test } from 'vitest'
import { Intake } from '../../importers/intake.js'
import { CsvRows, DELIMITERS } from '../../importers/tables/csv-rows.js'
import { NumberParser } from '../../importers/values/numbers.js'
import { TimeParser } from '../../importers/values/times.js'
import { InputError } from '../../schemas/errors.js'
import { resourceOf } from '../../schemas/resource.js'
import { SpanRecord } from '../../schemas/telemetry.js'
import { fieldsIn } from '../../streams/ingest/fields/parse.js'
import { entryInText } from '../../streams/ingest/logs/entry.js'
import { requestSpans } from '../../streams/ingest/logs/request.js'
import { requestInText } from '../../streams/ingest/logs/request-lines.js'
import { lines, NOON, NOON_US, readFile } from './read.js'

const SEEDED = { seed: 19, numRuns: 300 }
const WITH_FILES = { seed: 19, numRuns: 60 }
const intakeWith = (settings = {}) => new Intake('a', settings, undefined as never)
const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units) })
const delimiter = fc.constantFrom(...DELIMITERS)
const awkward = textOf('a', 'é', '7', ' ', '"', ',', ';', '|', '\t', '\n', '\\', '=')
const quote = (cell: string) => `"${cell.replaceAll('"', '""')}"`

function rowsIn(text: string, mark: (typeof DELIMITERS)[number]) {
  const rows: [number, string[] | 'broken'][] = []
  const reader = new CsvRows(mark, (line, cells) => rows.push([line, cells]))
  for (const line of text.split('\n')) reader.push(line)
  reader.end()
  return rows
}

test('any rows of CSV come back as they were written', () => {
  const table = fc.array(fc.array(awkward, { minLength: 2 }), { minLength: 1 })
  fc.assert(
    fc.property(table, delimiter, (rows, mark) => {
      const text = rows.map((row) => row.map((cell) => (/^\w*$/.test(cell) ? cell : quote(cell))).join(mark)).join('\n')
      expect(rowsIn(text, mark).map(([, cells]) => cells)).toEqual(rows)
    }),
    SEEDED,
  )
})

test('every line of any text belongs to exactly one row of CSV', () => {
  fc.assert(
    fc.property(fc.array(awkward), delimiter, (parts, mark) => {
      let next = 1
      for (const [line, cells] of rowsIn(parts.join(''), mark)) {
        expect(line).toBe(next)
        next += cells === 'broken' ? 1 : cells.join('').split('\n').length
      }
      expect(next - 1).toBe(parts.join('').split('\n').length)
    }),
    SEEDED,
  )
})

const moment = fc.integer({ min: 1e9, max: 2.5e9 })

test('a time is the same moment in any spelling and zone', () => {
  const format = fc.constantFrom(
    "yyyy-MM-dd'T'HH:mm:ssZZ",
    'yyyy/M/d h:mm:ss a ZZZ',
    'dd/MMM/yyyy:HH:mm:ss ZZZ',
    'EEE, d MMMM yyyy HH:mm:ss ZZZ',
    'MMM d, yyyy HH:mm:ss ZZ',
    'd.M.yyyy HH:mm:ss,SSS ZZ',
    'dd/MM/yy HH:mm:ss ZZ',
    "yyyyMMdd'T'HHmmssZZZ",
  )
  fc.assert(
    fc.property(moment, format, fc.constantFrom('UTC', 'UTC+5:30', 'UTC-8'), (seconds, spelling, zone) => {
      const text = DateTime.fromSeconds(seconds, { zone, locale: 'en' }).toFormat(spelling)
      expect(new TimeParser(intakeWith({ dateOrder: 'day-first' })).read(text)).toBe(seconds * 1e6)
    }),
    SEEDED,
  )
})

test('a number is the same however a locale groups it and marks its sign', () => {
  const locale = fc.constantFrom(['en-US', '.'], ['de-DE', ','], ['fr-FR', ','], ['de-CH', '.'], ['en-IN', '.'])
  const sign = fc.constantFrom(['N', 1], ['-N', -1], ['(N)', -1], ['N-', -1])
  fc.assert(
    fc.property(fc.integer({ min: 1 }), locale, sign, (cents, [name, decimal], [form, factor]) => {
      const cell = form.replace('N', (cents / 100).toLocaleString(name))
      expect(new NumberParser(intakeWith({ decimal }), false).read(cell)).toBe((factor * cents) / 100)
    }),
    SEEDED,
  )
})

test('any values of logfmt come back as they were written', () => {
  fc.assert(
    fc.property(fc.array(awkward, { minLength: 2 }), (values) => {
      const line = values.map((value, index) => `k${index}=${/^\w*$/.test(value) ? value : JSON.stringify(value)}`)
      expect([...(fieldsIn(line.join(' '))?.values() ?? [])]).toEqual(values)
    }),
    SEEDED,
  )
})

test('what a client puts in its path, referrer or agent does not change its request', () => {
  const hostile = textOf('a', ' ', '"', '500', ' 0.9 ', 'GET /x ', 'rt=9', 'HTTP/1.1', '|', '[b]')
  const escaped = (text: string) => text.replaceAll('"', '\\"')
  const path = textOf('a', '/', '%20', '7', '|').map((rest) => `/${rest}`)
  fc.assert(
    fc.property(
      path,
      fc.integer({ min: 100, max: 599 }),
      fc.nat(99_999),
      hostile,
      hostile,
      (path, status, ms, a, b) => {
        const line = `::1 - - "PUT ${path}?q=1 HTTP/1.1" ${status} 5 "${escaped(a)}" "${escaped(b)}" ${(ms / 1000).toFixed(3)}`
        expect(requestInText(line)).toMatchObject({ method: 'PUT', path, status, durationUs: ms * 1000, upstream: '' })
      },
    ),
    SEEDED,
  )
})

test('any JSON with the names of known fields gives an entry, and valid spans', () => {
  const key = fc.constantFrom(
    'msg',
    'log',
    'level',
    'status',
    'method',
    'path',
    'duration',
    'upstream',
    'MESSAGE',
    'fields',
    'pod',
    'trace',
  )
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(200, 503, 'GET', '1e999', '-4', 'constructor'))
  fc.assert(
    fc.property(fc.dictionary(key, value, { size: 'large' }), (fields) => {
      const { text, severity, request } = entryInText(JSON.stringify(fields))
      expect([typeof text, severity >= 0 && severity <= 24]).toEqual(['string', true])
      for (const span of request ? requestSpans(request, resourceOf({}), NOON_US, 0) : []) SpanRecord.parse(span)
    }),
    SEEDED,
  )
})

test('a message survives any container prefix, colours and cutting into parts', async () => {
  const message = fc.stringMatching(/^[a-z]{2,8}( [a-zé,;]{1,8}){0,6}$/)
  const prefix = fc.constantFrom('', '[pod/cart-0/main] ', 'cart-1  | ', '\x1b[36mcart |\x1b[0m ')
  const property = fc.asyncProperty(
    fc.array(message, { minLength: 1 }),
    prefix,
    fc.nat(9),
    async (messages, before, cut) => {
      const parts = messages.flatMap((text) => [`P ${text.slice(0, cut)}`, `F ${text.slice(cut)}`])
      const { rows } = await readFile('cart.log', lines(...parts.map((part) => `${before}${NOON} stdout ${part}`)))
      expect(rows).toMatchObject(messages.map((text) => ({ text, service: 'cart', timeUs: NOON_US })))
    },
  )
  await fc.assert(property, WITH_FILES)
})

test('a damaged file gives valid records or an error that names it', async () => {
  const whole = fc.constantFrom(
    lines('time,service,metric,value', `${NOON},cart,"cpu, all",1.5`, `${NOON},db,cpu,2`),
    lines(`${NOON} vm cart[7]: ERROR boom`, '\tat a.B', `${NOON} vm db[8]: "GET /a HTTP/1.1" 200 5 0.25`),
    lines({ time: NOON, status: 200, request: 'GET /a', request_time: 0.5 }, { time: NOON, msg: 'up' }),
    lines('# TYPE up gauge', 'up{job="cart"} 1 1710417600', 'up{job="db"} 0 1710417600'),
    lines({ MetricDataResults: [{ Label: 'cart cpu', Timestamps: [NOON], Values: [1] }] }),
  )
  const property = fc.asyncProperty(whole, fc.nat(), fc.nat(12), awkward, async (text, at, dropped, added) => {
    const place = at % text.length
    // `readFile` checks each record against its schema.
    await readFile('a.txt', text.slice(0, place) + added + text.slice(place + dropped)).catch((error) => {
      expect(error).toBeInstanceOf(InputError)
      expect(error.message).toContain('a.txt')
    })
  })
  await fc.assert(property, WITH_FILES)
})
