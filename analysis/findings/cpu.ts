import { along, DELAYS, type Rule } from './rule.js'

const SATURATION = {
  family: 'cpu',
  type: 'cpu saturation',
  reason: 'cpu-saturated',
} as const

export const CPU: Rule[] = [
  { ...SATURATION, roles: ['cpu'], when: along(...DELAYS, 'wire-time'), rank: 3 },
  { ...SATURATION, roles: ['cpu'], rank: 1.6 },
  { family: 'cpu', type: 'cpu throttling', reason: 'cpu-throttled', roles: ['cpu-throttling'], rank: 1.4 },
]
