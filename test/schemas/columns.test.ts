import fc from 'fast-check'
import { expect, test } from 'vitest'
import { type RoutedRecords, topicCodecs } from '../../schemas/topics.js'
import { anyRecord } from '../importers/arbitraries.js'

const codec = topicCodecs.records
const batches = fc
  .array(
    anyRecord.filter(({ timeUs }) => timeUs < 2 ** 52),
    { size: 'medium' },
  )
  .map((records) => {
    const of = (wanted: string) => records.filter(({ signal }) => signal === wanted)
    const lists = { logs: of('log'), metrics: of('metric'), events: of('event'), dependencies: of('dependency') }
    return {
      source: { topic: 't', partition: 0, epochMs: 1, offset: -1 },
      part: 0,
      ...lists,
      future: [],
    } as RoutedRecords
  })

test('any records survive being stored as columns, with absent keys absent', () => {
  fc.assert(
    fc.property(batches, (batch) => {
      expect(codec.decode(codec.encode(batch))).toStrictEqual(batch)
    }),
    { seed: 1, numRuns: 50 },
  )
})

test('columns that are cut short, or that lack their strings, are refused', () => {
  const bytes = codec.encode(fc.sample(batches, { seed: 1, numRuns: 1 })[0])
  expect(() => codec.decode(bytes.subarray(0, -3))).toThrow(/truncated/)
  const strings = bytes.indexOf('["t"')
  expect(() => codec.decode(Buffer.from(bytes).fill('1', strings + 1, strings + 4))).toThrow('a string is missing')
})
