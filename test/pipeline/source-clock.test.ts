import { expect, it } from 'vitest'
import { afterRecords, type ClockState } from '../../streams/router/source-clock.js'
import { START_MS } from './telemetry.js'

const DAY = 24 * 60
const NOW = 365 * DAY
const ms = (minute: number) => START_MS + minute * 60_000

/** The clock, in minutes, after messages whose records have these minutes. */
function clockAfter(...messages: number[][]): number {
  let state: ClockState = { clockMs: 0, claimedMs: 0, reachedAtMs: 0 }
  for (const minutes of messages) state = afterRecords(state, minutes.map(ms), ms(NOW))
  return (state.clockMs - START_MS) / 60_000
}

it.each<[string, number[][], number]>([
  ['follows the highest time and never falls', [[1, 3, 2], [1], []], 3],
  ['takes half an hour in one message whole', [[0, 5, 10, 15, 20, 25, 30]], 30],
  ['ignores a misdated record among good ones', [[1, 2, DAY]], 2],
  ['ignores an ancient record among good ones', [[-900 * DAY, 1, 2]], 2],
  ['does not believe one message that jumps', [[1], [DAY]], 1],
  ['forgets a jump that the next message contradicts', [[1], [DAY], [2], [DAY]], 2],
  ['believes a jump when the next message agrees', [[1], [DAY], [DAY + 1]], DAY + 1],
  ['believes only the nearer of two different jumps', [[1], [DAY], [9 * DAY]], DAY],
  ['believes a jump to the present at once', [[1], [NOW - 1]], NOW - 1],
  ["never passes the message's timestamp", [[NOW + 3]], NOW],
])('%s', (_, messages, minute) => {
  expect(clockAfter(...messages)).toBe(minute)
})
