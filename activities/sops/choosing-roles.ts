import { z } from 'zod'
import { unique } from '../../analysis/collections.js'
import { Family } from '../../schemas/diagnosis.js'
import { type Action, type Flow, FlowTool } from '../../schemas/sop-flow.js'
import { askRole } from './ask-role.js'
import type { Context } from './context.js'

const MAX_PROPOSALS = 5

const PROPOSE =
  'You help find the root cause of an incident. Propose up to five next actions, with short reasons, and none that was ' +
  'done. match_sop finds a procedure (SOP) for a failure family and generate_sop writes one; their subject is the family. ' +
  'generate_sop_code compiles an SOP, run_sop runs it, and match_observation compares its results with past incidents; ' +
  "their subject is the SOP's name."
const CHOOSE = 'You lead the search for the root cause of an incident. Choose the next action, by its number.'

/** The shared history. The last step comes whole, with its plan, raw results and errors. */
function situation({ suspects, work, steps }: Flow): object {
  return {
    suspects: suspects.map(({ name, likely }) => ({ name, likely })),
    sops: work.map(({ sop, suspect, status }) => `${sop.name} for ${suspect}: ${status}`),
    done: steps.map(({ action }) => action),
    lastResult: steps.at(-1)?.observation,
  }
}

/** The Action role. By rule it proposes nothing, since the rule's own action is always in the set. */
export async function proposeActions(context: Context, before: Flow): Promise<{ flow: Flow; actions: Action[] }> {
  const { flow, reply } = await askRole(context, before, () => {
    const proposal = z.object({
      tool: FlowTool,
      suspect: z.enum(before.suspects.map(({ name }) => name)),
      subject: z.enum(unique([...before.work.map(({ sop }) => sop.name), ...Family.options])),
      reason: z.string().max(200),
    })
    const reply = z.object({ actions: z.array(proposal).max(MAX_PROPOSALS) })
    return { agent: 'action', task: PROPOSE, data: situation(before), reply, maxTokens: 400 }
  })
  return { flow, actions: reply?.actions ?? [] }
}

/** The Main role. By rule it takes the first of the set, which is the rule's own. */
export async function chooseAction(
  context: Context,
  before: Flow,
  actions: Action[],
): Promise<{ flow: Flow; chosen: number }> {
  const { flow, reply } = await askRole(context, before, () => ({
    ...{ agent: 'main', task: CHOOSE, maxTokens: 30 },
    data: { ...situation(before), actions: actions.map((action, index) => ({ number: index + 1, ...action })) },
    reply: z.object({ number: z.int().min(1).max(actions.length) }),
  }))
  return { flow, chosen: (reply?.number ?? 1) - 1 }
}
