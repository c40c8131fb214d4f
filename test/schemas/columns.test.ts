import avsc from 'avsc'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { Level } from '../../schemas/avro.js'
import { StreamReader, StreamWriter } from '../../schemas/column-streams.js'
import { columnCodec } from '../../schemas/columns.js'
import { type RoutedRecords, topicCodecs } from '../../schemas/topics.js'
import { anyRecord } from '../importers/arbitraries.js'

const codec = topicCodecs.records
const batches = fc.array(anyRecord, { size: 'medium' }).map((records) => {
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

test('integers are written as Avro writes them, and read back up to the largest safe one', () => {
  const long = avsc.Type.forSchema('long')
  const property = fc.property(fc.oneof(fc.integer({ min: -200, max: 200 }), fc.maxSafeInteger()), (value) => {
    const writer = new StreamWriter()
    writer.integer(value)
    if (Math.abs(value) < 2 ** 52) expect(writer.streams.integers).toEqual(long.toBuffer(value))
    expect(new StreamReader(writer.streams).integer()).toBe(value)
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test('a damaged message cannot ask for a list longer than itself', () => {
  const codec = columnCodec('Numbers', 1, z.object({ numbers: z.array(z.int()) }), { earlier: {} })
  const bytes = codec.encode({ numbers: [1, 2, 3, 4, 5] })
  // The list's length follows that of the stream of integers.
  expect(() => codec.decode(bytes.fill(0xfe, 1, 5))).toThrow('a list is longer than its message')
})

test('levels read back exactly, and one that recurs is written once', () => {
  const codecOf = (number: z.ZodNumber) =>
    columnCodec('Numbers', 1, z.object({ numbers: z.array(number) }), { earlier: {} })
  const [levels, plain] = [codecOf(Level), codecOf(z.number())]
  const any = fc.oneof(fc.double({ noNaN: true }), fc.integer(), fc.constantFrom(0.1, -0.1, -0, 2 ** 50))
  const property = fc.property(fc.array(any), (numbers) => {
    expect(levels.decode(levels.encode({ numbers }))).toEqual({ numbers })
    expect(levels.decode(plain.encode({ numbers }))).toEqual({ numbers })
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
  const numbers = Array.from({ length: 1000 }, (_, at) => 0.1 + (at % 10))
  expect(levels.encode({ numbers }).length).toBeLessThan(1200)
})

test('a negative zero among whole numbers keeps its sign', () => {
  const codec = columnCodec('Numbers', 1, z.object({ numbers: z.array(z.number()) }), { earlier: {} })
  expect(codec.decode(codec.encode({ numbers: [2, -0, 0] }))).toEqual({ numbers: [2, -0, 0] })
})
