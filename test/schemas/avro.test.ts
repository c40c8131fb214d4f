import { expect, test } from 'vitest'
import { z } from 'zod'
import { avroCodec } from '../../schemas/avro.js'

const Sample = z.object({
  at: z.iso.datetime(),
  count: z.int(),
  level: z.enum(['low', 'high']),
  ratio: z.number().nullable(),
  parts: z.array(z.object({ name: z.string(), note: z.string().optional() })),
})
const codec = avroCodec('Sample', 1, Sample)
const sample = {
  at: '2024-01-01T00:00:00.000Z',
  count: 1_700_000_000_000_001,
  level: 'high' as const,
  ratio: null,
  parts: [{ name: 'a' }, { name: 'b', note: '' }],
}

test('a value survives, with absent keys absent and nulls null', () => {
  expect(codec.decode(codec.encode(sample))).toStrictEqual(sample)
})

test('bytes that are cut short, or that break the contract, are refused', () => {
  expect(() => codec.decode(codec.encode(sample).subarray(0, 9))).toThrow(/truncated/)
  expect(() => codec.decode(codec.encode({ ...sample, at: 'noon' }))).toThrow(/datetime/)
})
