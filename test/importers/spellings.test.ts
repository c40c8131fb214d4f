import { expect, test } from 'vitest'
import { lines, NOON, NOON_S, NOON_US, readFile } from './read.js'

const CLEAN = lines('time,service,metric,value', `${NOON},café,cpu,1234.5`, `${NOON},café,mem,0.25`)
const utf16 = (text: string) => Buffer.from(text, 'utf16le')
const times = async (cells: string[], input = {}) => {
  const { all } = await readFile(
    'm.csv',
    lines('time\tservice\tcpu', ...cells.map((cell) => `${cell}\tcart\t1`)),
    input,
  )
  return all.map(({ timeUs }) => timeUs)
}
const values = async (cells: string[], delimiter: string, input = {}) => {
  const rows = [['time', 'service', 'cpu'], ...cells.map((cell) => [NOON, 'cart', `"${cell}"`])]
  return (await readFile('m.csv', lines(...rows.map((row) => row.join(delimiter))), input)).rows.map(
    ({ value }) => value,
  )
}

test.each(
  Object.entries({
    'a byte-order mark and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
    'old Mac line ends': CLEAN.replaceAll('\n', '\r'),
    'UTF-16': utf16(`\ufeff${CLEAN}`),
    'big-endian UTF-16 with no mark': utf16(CLEAN).swap16(),
    'Windows-1252': Buffer.from(CLEAN, 'latin1'),
    'decomposed accents': CLEAN.normalize('NFD'),
    'semicolons and decimal commas': CLEAN.replaceAll(',', ';').replaceAll('.', ','),
    'tabs and thousands': CLEAN.replaceAll(',', '\t').replace('1234', '1,234'),
    'a title and empty rows': `Outage report,,,\nTime,last hour\n\n${CLEAN.replaceAll('\n', '\n,,,\n')}`,
    'loose headers': CLEAN.replace(/.*/, ' TIME (UTC) , Service Name,"Metric", VALUE,'),
    'Chinese headers': CLEAN.replace(/.*/, '采集时刻,服务,指标,值'),
    'a repeated header': `${CLEAN}time,service,metric,value\n`,
    'an index column': CLEAN.replace(/^(?=.)/gm, (_, at) => (at ? `${at},` : ',')),
    'a date beside a clock': CLEAN.replace('time', 'date,time').replaceAll(NOON, '2024-03-14,12:00:00'),
  }),
)('a table with %s reads like a clean one', async (_, content) => {
  const [saved, clean] = [await readFile('m.csv', content), await readFile('m.csv', CLEAN)]
  expect(clean.rows).toMatchObject([{ service: 'café', value: 1234.5 }, { value: 0.25 }])
  expect([saved.all, saved.skipped.count]).toEqual([clean.all, 0])
})

test.each([
  ...['', '.0', '000', '000000', '000000000'].map((digits) => `${NOON_S}${digits}`),
  '1,710,417,600',
  '20240314T120000Z',
  '2024-03-14 12:00',
  '2024-03-14T17:30:00+05:30',
  '2024-03-14 13:00:00,000 CET',
  '2024/3/14 4:00 AM PST',
  '2024年3月14日 12:00:00',
  '14.03.2024 12:00:00',
  '14/03/24 12:00',
  '3/14/2024, 12:00:00\u202fPM',
  '14/Mar/2024:05:00:00 -0700',
  'Thu, 14 Mar 2024 12:00:00 GMT',
  'Mar 14, 2024 @ 12:00:00.000',
  'Thu Mar 14 12:00:00 UTC 2024',
  'Thu Mar 14 2024 13:00:00 GMT+0100 (Central European Standard Time)',
  '45365.500000',
])('%s is noon', async (cell) => {
  expect(await times([cell])).toEqual([NOON_US])
})

test('the zone applies only to times with none, and follows summer time', async () => {
  const read = await times(['2024-03-30 13:00', '2024-03-31 14:00', '2024-04-01T12:00Z'], { timezone: 'Europe/Berlin' })
  expect(read).toEqual([30, 31, 32].map((day) => Date.UTC(2024, 2, day, 12) * 1000))
  expect(await times(['2024-03-14 20:00:00 CST'], { timezone: 'UTC+8' })).toEqual([NOON_US])
  await expect(times(['2024-03-14 20:00:00 CST'])).rejects.toThrow(/m\.csv:2: the zone CST.*--tz/)
})

test('day or month first is settled by a later row or by the option, and never guessed', async () => {
  const march12 = Date.UTC(2024, 2, 12, 12) * 1000
  await expect(times(['12/03/2024 12:00'])).rejects.toThrow(/m\.csv:2: "12\/03\/2024 12:00".*--date-order/)
  expect(await times(['03/12/2024 12:00'], { dateOrder: 'month-first' })).toEqual([march12])
  expect((await times([...Array(300).fill('12/03/2024 12:00'), '13/03/2024 12:00']))[0]).toBe(march12)
})

test.each(['2024-02-30 12:00', '2024-03-14 25:00', '1.71042E+09'])('%s is not taken for a time', async (cell) => {
  expect(await times([NOON, cell])).toEqual([NOON_US])
})

test('1,234 is settled by the other cells or by the configuration, and never guessed', async () => {
  expect(await values(['1,234', '0.5', '1 234 567', '−2', '1.2K'], ',')).toEqual([1234, 0.5, 1_234_567, -2, 1200])
  expect(await values(['1,234', '0,5', '1.234', '1.234,5'], ';')).toEqual([1.234, 0.5, 1234, 1234.5])
  expect(await values(['1.234', '(3)', '2.5-', '(1,200.5)'], ',')).toEqual([1.234, -3, -2.5, -1200.5])
  await expect(values(['1,234'], ',')).rejects.toThrow(/m\.csv:2: "1,234".*"decimal"/)
  await expect(values(['1.234'], ';')).rejects.toThrow(/"decimal"/)
  expect(await values(['1.234'], ';', { files: [{ match: '*.csv', decimal: ',' }] })).toEqual([1234])
})

test('the configuration names an encoding that the content does not show', async () => {
  const gbk = Buffer.concat([Buffer.from(`time,cpu,service\n${NOON},1,`), Buffer.from('b6a9b5a5', 'hex')])
  const read = (encoding: string) => readFile('m.csv', gbk, { files: [{ match: '*.csv', encoding }] })
  expect((await read('gbk')).rows).toMatchObject([{ service: '订单' }])
  await expect(read('klingon')).rejects.toThrow('"klingon" is unknown')
})
