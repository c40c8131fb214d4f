import { unique } from '../../analysis/collections.js'
import { blamed, type Family } from '../../schemas/diagnosis.js'
import type { Sop, SopStep } from '../../schemas/sop.js'
import type { Telemetry } from '../tools/check.js'
import { ROLES } from './plan.js'

const SURROUNDINGS: SopStep[] = [
  {
    ask: 'Did anything change just before?',
    check: { tool: 'changes' },
    ifFound: 'Undo the last change to {component}: {signal}.',
  },
  {
    ask: 'Is something that it depends on in trouble too?',
    check: { tool: 'signals', of: 'dependencies' },
    ifFound: 'Look at {found} too: {component} depends on it, and it shows trouble of its own.',
  },
]

export const generatedName = (family: Family): string => `generated-${family}`

/** An SOP for this flow alone, from the kinds of sign that the suspect shows. */
export function generateSop({ suspect, evidence }: Telemetry, family: Family): Sop {
  const signs = evidence.filter((item) => blamed(item) === suspect)
  const alike: SopStep = {
    ask: 'What else of the same kind moved?',
    check: { tool: 'signals', roles: unique(signs.map(({ role }) => role).filter((role) => ROLES.includes(role))) },
    ifFound: 'Find out why {signal} moved in {component}.',
  }
  const next = ['Compare a trace through {component} from now with one from before the onset.']
  return { name: generatedName(family), title: 'Written for this incident', steps: [alike, ...SURROUNDINGS], next }
}
