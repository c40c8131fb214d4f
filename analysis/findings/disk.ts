import type { Deviation } from '../deviations/deviation.js'
import { MESSAGES, type Rule } from './rule.js'

const NEARLY_FULL = 0.9

/** A disk that is merely fuller than it was is no failure. */
function isNearlyFull({ signal, direction, latest, baseline }: Deviation): boolean {
  if (direction === 'down') return latest.value <= (1 - NEARLY_FULL) * baseline
  return signal.scale === 'utilization' && latest.value >= NEARLY_FULL
}

const FULL = {
  family: 'disk',
  type: 'disk full',
  reason: 'disk-full',
  advice: 'Free space on the disk of {name} (old logs, temporary files), or enlarge it. Check its inodes too.',
} as const

export const DISK: Rule[] = [
  {
    ...FULL,
    weight: (deviation) => (isNearlyFull(deviation) || deviation.timeLeftMs !== undefined ? 1 : 0.1),
    rank: 3,
  },
  {
    ...FULL,
    roles: MESSAGES,
    says: /no space left|ENOSPC|disk (is )?full|disk quota exceeded|File too large|MISCONF|flood.stage/i,
    rank: 5,
  },
  {
    family: 'disk',
    type: 'read-only file system',
    reason: 'read-only-disk',
    advice: 'Check the mount of {name} and the kernel log for I/O errors, which make a file system read-only.',
    roles: MESSAGES,
    says: /read-only file system|EROFS|input\/output error/i,
    rank: 5,
  },
  { family: 'disk', type: 'disk pressure', reason: 'disk-slow', roles: ['disk'], rank: 1.6 },
]
