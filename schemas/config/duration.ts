import { z } from 'zod'

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const SPELLING = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/
const EXPECTED = 'expected a duration with its unit, such as 500ms, 30s, 5m, 2h or 7d'

/** Reads "30s" and the like as milliseconds. */
export const Duration = z
  .string(EXPECTED)
  .regex(SPELLING, EXPECTED)
  .transform((text) => {
    const [, amount, unit = ''] = SPELLING.exec(text) ?? []
    return Math.round(Number(amount) * (UNIT_MS[unit] ?? Number.NaN))
  })
