import { z } from 'zod'
import { unique } from '../../analysis/collections.js'
import { blamed, type Family } from '../../schemas/diagnosis.js'
import { MAX_SOP_TEXT_CHARACTERS, type Sop, type SopStep } from '../../schemas/sop.js'
import type { Flow } from '../../schemas/sop-flow.js'
import { askRole } from './ask-role.js'
import type { Context } from './context.js'
import { ROLES } from './plan.js'

const MAX_QUESTIONS = 5
const TASK =
  'No troubleshooting procedure fits this suspect. Write up to five short questions that its metrics, logs and traces ' +
  'can answer, and that would confirm or rule out this kind of failure.'
const Reply = z.object({ questions: z.array(z.string().min(1).max(MAX_SOP_TEXT_CHARACTERS)).min(1).max(MAX_QUESTIONS) })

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

/** An SOP for this flow alone. A model writes only questions, so no advice that a person reads is a model's. */
export async function generateSop(context: Context, before: Flow, family: Family): Promise<{ flow: Flow; sop: Sop }> {
  const signs = context.known(before, before.focus).evidence.filter((item) => blamed(item) === before.focus)
  const { flow, reply } = await askRole(context, before, () => ({
    ...{ agent: 'main', task: TASK, reply: Reply, maxTokens: 200 },
    data: { suspect: before.focus, family, signs: signs.slice(0, MAX_QUESTIONS).map(({ text }) => text) },
  }))
  const roles = unique(signs.map(({ role }) => role).filter((role) => ROLES.includes(role)))
  const own: SopStep[] = reply?.questions.map((ask) => ({ ask })) ?? [
    {
      ask: 'What else of the same kind moved?',
      check: { tool: 'signals', roles },
      ifFound: 'Find out why {signal} moved in {component}.',
    },
  ]
  const next = ['Compare a trace through {component} from now with one from before the onset.']
  return {
    flow,
    sop: { name: generatedName(family), title: 'Written for this incident', steps: [...own, ...SURROUNDINGS], next },
  }
}
