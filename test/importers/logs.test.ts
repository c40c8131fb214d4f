import { utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { folderOf, lines, NOON, NOON_S, NOON_US, readFile, readPaths } from './read.js'

const log = async (...rows: (string | object)[]) => (await readFile('cart-579f59597d-wc2lz.log', lines(...rows))).rows
const texts = async (...rows: (string | object)[]) => (await log(...rows)).map(({ text }) => text)

test.each([
  [`${NOON} ERROR boom`, { text: 'ERROR boom', severity: 0, service: 'cart', instance: 'cart-579f59597d-wc2lz' }],
  ['[2024-03-14 12:00:00,000] boom, again', { text: 'boom, again' }],
  ['\x1b[31mERROR\x1b[0m 2024/03/14 12:00:00 boom', { text: 'ERROR boom' }],
  ['10.0.0.1 - - [14/Mar/2024:13:00:00 +0100] "GET /" 500', { text: '<ip> - - "GET /" 500' }],
  [`${NOON} stderr F boom`, { text: 'boom' }],
  [`[pod/db-0/main] ${NOON} {"level":"warn","msg":"slow"}`, { text: 'slow', severity: 13, service: 'db' }],
  [`api-1  | ${NOON} boom`, { text: 'boom', service: 'api' }],
  [`ts=${NOON} level=error app=db msg="no \\"x\\"" err=eof`, { text: 'no "x": eof', severity: 17, service: 'db' }],
  [
    { time: NOON_S * 1000, level: 50, pid: 1, msg: 'slow', duration: 3, trace_id: 't', span_id: 's' },
    { signal: 'log', severity: 17, traceId: 't' },
  ],
  [
    { '@timestamp': NOON, log: { level: 'info' }, service: { name: 'db' }, message: 'up' },
    { text: 'up', severity: 9, service: 'db' },
  ],
  [
    { log: 'boom\n', stream: 'stderr', time: NOON },
    { text: 'boom', service: 'cart' },
  ],
])('reads the line %j', async (line, expected) => {
  expect(await log(line)).toMatchObject([{ timeUs: NOON_US, ...expected }])
})

test('a stack trace stays with its line, whether or not each frame has a timestamp', async () => {
  const java = ['ERROR boom', 'java.lang.IllegalStateException: no', '\tat a.B.c(B.java:1)', 'Caused by: x']
  const python = ['ERROR bang', 'Traceback (most recent call last):', '  File "a.py", line 1', 'KeyError: 1']
  const expected = [java.join('\n'), python.join('\n'), 'INFO on']
  expect(await texts(...expected.map((entry) => `${NOON} ${entry}`))).toEqual(expected)
  expect(await texts(...[...java, ...python, 'INFO on'].map((line) => `${NOON} ${line}`))).toEqual(expected)
})

test('a banner with a comma does not make a log a table', async () => {
  expect(await texts('Shop 1.0, by us', '2024-03-14 12:00:00,123 INFO up')).toEqual(['INFO up'])
})

test('among JSON lines, a broken one is skipped with its line and plain text continues the one before', async () => {
  const { rows, skipped } = await readFile(
    'cart.jsonl',
    lines({ time: NOON, msg: 'panic' }, '  at main', '{"time":"20', { time: NOON, msg: 'on', extra: 1 }),
  )
  expect(rows.map(({ text }) => text)).toEqual(['panic\n  at main', 'on'])
  expect(skipped.examples).toEqual([{ place: expect.stringMatching(/:3$/), reason: 'it is not valid JSON' }])
})

test('a time with no year takes it from when the file was saved, and says so', async () => {
  const path = join(folderOf({ 'db/0.log': 'E1231 23:00:00.000001 1 a.go:1] boom\n' }), 'db/0.log')
  utimesSync(path, NOON_S, NOON_S)
  const { rows, warnings } = await readPaths([path])
  expect(rows).toMatchObject([{ timeUs: Date.UTC(2023, 11, 31, 23) * 1000 + 1, severity: 17, service: 'db' }])
  expect(warnings).toEqual([expect.stringContaining('no year')])
})

test('a line that is absurdly deep or has an absurd name costs only itself', async () => {
  const deep = `{"time":"${NOON}","msg":"x","a":${'['.repeat(99_999)}${']'.repeat(99_999)}}`
  const { records, skipped } = await readFile(
    'cart.jsonl',
    lines({ time: NOON, msg: 'up' }, deep, { time: NOON, msg: 'x', app: 'a'.repeat(5000) }),
  )
  expect([records, skipped.count]).toEqual([1, 2])
})
