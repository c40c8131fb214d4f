import { expect, test } from 'vitest'
import type { Recording } from '../../importers/recording.js'
import { diagnoseQueries } from '../../offline/diagnose.js'
import type { Query } from '../../offline/queries.js'
import { parseRange } from '../../schemas/exact-time.js'
import type { MetricRecord } from '../../schemas/telemetry.js'
import { config, metrics, minute, testStore, WINDOW_MS } from '../workflows/scenario.js'

const query = (id: string, from: number, to: number): Query => ({ id, fromMs: minute(from), toMs: minute(to) })

async function diagnose(unsorted: MetricRecord[], queries: Query[], environment?: string) {
  const records = unsorted.toSorted((a, b) => a.timeUs - b.timeUs)
  const recording = {
    async *batches() {
      yield records
    },
    fromMs: records[0].timeUs / 1000,
    toMs: records[records.length - 1].timeUs / 1000,
    records: records.length,
  } as unknown as Recording
  return diagnoseQueries({ recording, windowMs: WINDOW_MS, config, store: await testStore() }, queries, environment)
}

test('a range that ends inside a window uses all the data before its end, and none after', async () => {
  const cut = query('cut', 30, 30.75)
  const [whole] = await diagnose(metrics(), [cut])
  expect(whole.causes[0]).toMatchObject({ component: 'cart' })
  const upToTheEnd = metrics().filter(({ timeUs }) => timeUs < cut.toMs * 1000)
  expect(await diagnose(upToTheEnd, [cut])).toEqual([whole])
})

test('queries are answered in their own order, each as if it were alone', async () => {
  const queries = [query('late', 29, 36), query('empty', 100, 110), query('cut', 29, 33.5), query('calm', 20, 25)]
  const together = await diagnose(metrics(), queries)
  expect(together.map(({ queryId, status }) => `${queryId} ${status}`)).toEqual([
    'late diagnosed',
    'empty inconclusive',
    'cut diagnosed',
    'calm inconclusive',
  ])
  expect(together[1].summary).toContain('the data runs from 2024-03-01T10:00:00.000Z')
  for (const [index, one] of queries.entries()) expect(await diagnose(metrics(), [one])).toEqual([together[index]])
})

test('the environment in trouble answers, unless another is asked for', async () => {
  const records = [...metrics({ environment: 'canary', culprit: '' }), ...metrics({ environment: 'production' })]
  const [worst] = await diagnose(records, [query('q', 29, 36)])
  expect(worst).toMatchObject({ environment: 'production', status: 'diagnosed' })
  expect(worst.missing.at(-1)).toContain('canary')
  const [asked] = await diagnose(records, [query('q', 29, 36)], 'canary')
  expect(asked).toMatchObject({ environment: 'canary', status: 'inconclusive' })
})

test.each([
  '2024-03-01T10:00:00Z',
  '2024-03-01 10:00',
  '2024-03-01 10:00:00 UTC',
  '2024-03-01T12:00+02:00',
  1709287200,
  '1709287200000',
])('the time %s is understood', (time) => expect(parseRange(time, '2025-01-01').fromMs).toBe(minute(0)))
