import { expect, test } from 'vitest'
import { emptyFrame } from '../../analysis/memory/frame.js'
import { Frames } from '../../analysis/memory/framed-series.js'
import { type Content, packReadings, unpackDetails, unpackReadings } from '../../store/series-chunks.js'

const window = { startMs: 0, endMs: 60_000 }
const pods = [
  { instance: 'a', value: 0.25, count: 1 },
  { instance: 'b', value: 0.25, count: 3 },
]
const line = { ...window, value: 0.5, count: 8, atMs: 7, sample: 'it broke' }
const timed = { ...window, value: 1.5, count: 4, traceId: 'abc', pods }

function readingsIn(content: Content) {
  const [frame, slots] = [emptyFrame(window, 3), Int32Array.of(0, 1, 2)]
  unpackReadings(content, slots, frame, new Float64Array(3))
  unpackDetails(content, slots, frame.details)
  return [...slots].map((slot) => new Frames().set([frame], 1).readings({ slot, signal: { modality: 'log' } }))
}

test('each reading gets its own details back, in whatever order they were packed', () => {
  const content = packReadings([
    [2, { signal: { modality: 'trace' }, reading: timed }],
    [0, { signal: { modality: 'log' }, reading: line }],
  ])
  expect(readingsIn(content)).toEqual([[line], [], [timed]])
})

test('readings in the format before are still read', () => {
  const bytes = Buffer.from(
    'KGNgAIEH9mCK4Uc9lAbxHSHsBgcAAKwBU2NhYGFgYmBhYGBiYuFhYmBgYGJQYACDC/YwOidaKVFJRylJSUcpMSlZSUepOkYpscS3OEbJylwnRqk4MbcgJzVGySpGKbNEIakoPzs1RqlWKZaBAQA=',
    'base64',
  )
  expect(readingsIn({ format: 'faultline.Readings/2', bytes })).toEqual([[line], [], [timed]])
})
