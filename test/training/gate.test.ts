import { expect, test } from 'vitest'
import { gate } from '../../training/gate.js'

const sat = (rewards: number[], accuracy = 0.5, rankedAccuracy = 0.5) =>
  rewards.map((reward) => ({ reward, accuracy, reasoning: 0, rankedAccuracy }))
const RIVAL = sat([1, 4, 1, 4, 2, 2])

test('a steady gain is promoted, however much the incidents differ from each other', () => {
  expect(gate(RIVAL, sat([1.3, 4.2, 1.4, 4.3, 2.2, 2.4]))).toEqual({
    promoted: true,
    reason: 'its reward is 0.30 higher, and chance could account for 0.07',
  })
})

test.each([
  ['a tie', sat([1, 4, 1, 4, 2, 2]), '0.00 higher'],
  ['a loss', sat([0, 3, 0, 3, 1, 1]), '1.00 lower'],
  ['the luck of one incident', sat([4, 4, 1, 4, 2, 2]), '0.50 higher, and chance could account for 1.00'],
  ['better reasoning with fewer right answers', sat([2, 5, 2, 5, 3, 3], 0.4), 'right less often'],
  ['a gain that is a loss on live prompts', sat([2, 5, 2, 5, 3, 3], 0.6, 0.4), 'as ranked'],
])('%s is refused', (_, adapter, reason) => {
  expect(gate(RIVAL, adapter)).toEqual({ promoted: false, reason: expect.stringContaining(reason) })
})

test('no incidents, or one, prove nothing', () => {
  expect(gate([], []).promoted).toBe(false)
  expect(gate(sat([0]), sat([5])).promoted).toBe(false)
})
