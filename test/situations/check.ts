import { expect } from 'vitest'
import { ONSET } from './curves.js'
import { type Expected, outcomeOf, replay, type Situation } from './situation.js'

const matcherOf = ({ opens: [from, to] = [ONSET, ONSET + 5], quotes, omits, advises, ...exact }: Expected) => ({
  ...exact,
  opens: expect.toSatisfy((at: number) => at >= from && at <= to, `from ${from} to ${to}`),
  ...(quotes && { quotes: expect.stringContaining(quotes) }),
  ...(omits && { omits: expect.not.stringContaining(omits) }),
  ...(advises && { advises: expect.stringContaining(advises) }),
})

/** Replays a situation, and holds its incidents against the right ones. */
export async function check(situation: Situation) {
  const { incidents, tolerates = [], judgedFrom = 0 } = situation
  const diagnoses = await replay(situation)
  const outcomes = diagnoses.map(outcomeOf).filter(({ opens }) => opens >= judgedFrom)
  const tolerated = outcomes.find(({ cause, severity }) => severity === 'minor' && tolerates.includes(cause))
  const summaries = diagnoses.map(({ summary }) => summary).join('\n')
  expect(
    outcomes.filter((outcome) => outcome !== tolerated),
    summaries,
  ).toMatchObject(incidents.map(matcherOf))
}
