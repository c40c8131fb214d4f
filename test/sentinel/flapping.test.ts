import { expect, test } from 'vitest'
import { History } from '../../analysis/history.js'
import { earlierEpisodes } from '../../streams/sentinel/flapping.js'

const reading = (window: number, value: number) => ({ startMs: window * 10, endMs: window * 10 + 10, value, count: 1 })
const lines = { signal: { key: 'lines' }, readings: Array.from({ length: 12 }, (_, window) => reading(window, 1)) }
const logged = (key: string, name: string, windows: number[]) => ({
  signal: { key, name, role: 'error-log', scale: 'share', whole: 'lines' },
  readings: windows.map((window) => reading(window, 0.5)),
})

test.each([
  ['a new error', [11], [], 0],
  ['runs that calm windows part', [1, 2, 5, 11], [], 2],
  ['the same line in another service', [1, 11], [3, 7], 3],
  ['an error that is mostly there', [0, 1, 2, 3, 5, 6, 11], [], 0],
])('the earlier episodes of %s', (_, own, elsewhere, episodes) => {
  const series = logged('cart', 'timed out', own)
  const history = new History([lines, series, logged('shop', 'timed out', elsewhere), logged('web', 'refused', [4])])
  const deviation = { signal: series.signal, direction: 'up', threshold: 0.1, stretch: [reading(11, 0.5)] }
  expect(earlierEpisodes(deviation, history)).toBe(episodes)
})
