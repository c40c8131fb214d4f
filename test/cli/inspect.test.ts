import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { folderOf, lines } from '../importers/read.js'

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const TABLE = lines(
  'time,pod,cpu,mood',
  '04/03/2024 20:00,db\x1b[2J-0,1,ok',
  '04/03/2024 20:01,db\x1b[2J-0,2,sad',
  'soon,db-0,3,ok',
)

function inspect(...flags: string[]) {
  const folder = folderOf({ 'm.csv': TABLE })
  return spawnSync(process.execPath, [MAIN, 'inspect', 'm.csv', ...flags], {
    cwd: folder,
    env: { FAULTLINE_HOME: folder },
    encoding: 'utf8',
  })
}

test('inspect shows how a file was understood, as harmless text', () => {
  expect(inspect('--tz', '+08:00', '--date-order', 'day-first').stdout).toBe(`m.csv
  format    CSV: metrics, one a column
  records   2 metric points
  time      2024-03-04T12:00:00Z to 2024-03-04T12:01:00Z
  columns   time → time, pod → pod
  metrics   cpu
  not used  mood
  services  db\ufffd[2J
  skipped   1 row
            m.csv:4: "soon" is not a time
  note      times with no zone were read as UTC+08:00

2 records from 2024-03-04T12:00:00Z to 2024-03-04T12:01:00Z, 1 row skipped. Windows of 60 s suit it.
`)
})

test('--json describes each file, and --records lists what was read', () => {
  const json = (flag: string) =>
    inspect(flag, '--date-order', 'month-first')
      .stdout.trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  expect(json('--json')).toMatchObject([
    { path: 'm.csv', from: '2024-04-03T20:00:00Z', records: { metric: 2 }, skipped: { count: 1 } },
  ])
  expect(json('--records')).toMatchObject([{ value: 1 }, { value: 2 }])
})

test('an ambiguous file or an unknown zone exits 2 with one line', () => {
  expect(inspect()).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^faultline: m\.csv:2: .*--date-order.*\n$/),
  })
  expect(inspect('--tz', 'Mars')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/--tz.*Mars.*expected a time zone.*\n$/),
  })
})
