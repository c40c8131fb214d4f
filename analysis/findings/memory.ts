import type { Deviation } from '../deviations/deviation.js'
import { along, MESSAGES, type Rule } from './rule.js'

const OUT_OF_MEMORY = {
  family: 'memory',
  type: 'out of memory',
  reason: 'oom-killed',
  advice: 'Raise the memory limit of {name} to keep it up, and look at its memory before the kill for a leak.',
} as const
const PRESSURE = { family: 'memory', type: 'memory pressure', reason: 'memory-pressure' } as const

const MIN_GROWING_READINGS = 4

/** Whether it has gone on rising since its first step, as against jumping to a new level. */
function keepsGrowing({ stretch, baseline, timeLeftMs }: Deviation): boolean {
  const values = stretch.map(({ value }) => value)
  const [second = 0, peak] = [values[1], Math.max(...values)]
  const climb = values.slice(0, values.indexOf(peak) + 1)
  const rises = climb.filter((value, index) => value > (climb[index - 1] ?? baseline)).length
  const isSteady = climb.length >= MIN_GROWING_READINGS && rises >= 0.8 * climb.length
  return timeLeftMs !== undefined || (isSteady && peak - second >= (peak - baseline) / 4)
}

export const MEMORY: Rule[] = [
  { ...OUT_OF_MEMORY, roles: ['oom'], rank: 6 },
  {
    ...OUT_OF_MEMORY,
    reason: 'out-of-memory',
    roles: MESSAGES,
    says: /OutOfMemoryError|\bMemoryError|heap out of memory|cannot allocate memory|OOM-?kill|out of memory/i,
    rank: 4,
  },
  // Filling memory takes CPU, but burning CPU takes no memory.
  {
    ...PRESSURE,
    roles: ['memory'],
    when: (deviation, context) => !keepsGrowing(deviation) && along('cpu')(deviation, context),
    rank: 4.4,
  },
  {
    family: 'memory',
    type: 'memory leak',
    reason: 'memory-leak',
    advice: 'Take a heap profile of {name}, then restart it before it reaches its limit. Its memory keeps growing.',
    roles: ['memory'],
    when: keepsGrowing,
    weight: () => 1,
    rank: 4.4,
  },
  { ...PRESSURE, roles: ['memory'], rank: 1.2 },
  // Memory that is left counts only once little of it is.
  {
    ...PRESSURE,
    roles: ['memory'],
    direction: 'down',
    when: ({ observed, baseline, timeLeftMs }) => observed < baseline / 4 || timeLeftMs !== undefined,
    rank: 1.6,
  },
  {
    family: 'memory',
    type: 'heavy garbage collection',
    reason: 'gc-thrashing',
    advice: 'Give {name} a larger heap, and take a heap dump to see what fills it.',
    rank: 4.4,
  },
]
