import { z } from 'zod'
import { blamed, Family } from '../../schemas/diagnosis.js'
import type { Flow } from '../../schemas/sop-flow.js'
import { askRole } from './ask-role.js'
import type { Context } from './context.js'
import { focusOf, withFocus, workInFocus } from './flow-state.js'
import type { Turn } from './flow-tools.js'
import { generatedName } from './generate.js'
import { newMatches } from './match.js'
import { describeFinding } from './run-plan.js'

/** A past incident must be this alike before its family is tried in place of the one that the signs suggest. */
const CLOSE_SIMILARITY = 0.8

const NAME = 'You read the results of checks on a suspect in an incident. Name the likeliest failure family.'
const JUDGE =
  'You read the results of checks on a suspect in an incident. Say whether they show its root cause. ' +
  'If they do, give the id of the evidence that shows it, such as e1.'

function results(flow: Flow): object {
  const { name, likely, precedents } = focusOf(flow)
  const findings = workInFocus(flow).flatMap((work) => work.findings.map(describeFinding))
  return { suspect: name, likely, results: findings, similarIncidents: precedents }
}

/** The Ob role: the failure family whose SOPs are looked for next. */
export async function nameFailureType(context: Context, before: Flow): Promise<Turn> {
  const { flow, reply } = await askRole(context, before, () => ({
    ...{ agent: 'ob', task: NAME, data: results(before), maxTokens: 30 },
    reply: z.object({ family: Family }),
  }))
  const { family, precedents } = focusOf(flow)
  const close = precedents.find((past) => past.similarity >= CLOSE_SIMILARITY && past.family !== 'unknown')
  const likely = reply?.family ?? close?.family ?? family
  return { flow: withFocus(flow, { likely }), observation: `Ob${reply ? '' : ', by rule'}: ${likely}.` }
}

async function judgeByRule(context: Context, flow: Flow): Promise<[done: boolean, why: string]> {
  const [suspect, work] = [focusOf(flow), workInFocus(flow)]
  const fresh = newMatches(await context.library(), suspect, suspect.likely, work, context.known(flow, flow.focus))
  const waiting = [...work.filter(({ status }) => status !== 'observed'), ...fresh][0]
  if (waiting) return [false, `not yet, as ${waiting.sop.name} fits too`]
  if (work.some(({ findings }) => findings.some(({ outcome }) => outcome === 'found'))) {
    return [true, 'found, and no narrower SOP fits']
  }
  const hasTriedAll = work.some(({ sop }) => sop.name === generatedName(suspect.likely))
  return [hasTriedAll, hasTriedAll ? 'nothing is left to check' : 'not yet, as no check found anything']
}

function settle(flow: Flow): Flow {
  const settled = withFocus(flow, { settled: true })
  const next = settled.suspects.find((suspect) => suspect.pursued && !suspect.settled)
  return next ? { ...settled, focus: next.name, after: 'start' } : { ...settled, after: 'cause-found' }
}

/** The Judge role. A model's "found" counts only if it cites what a check found in this suspect. */
export async function judge(context: Context, before: Flow): Promise<Turn> {
  const { flow, reply } = await askRole(context, before, () => ({
    ...{ agent: 'judge', task: JUDGE, data: results(before), maxTokens: 40 },
    reply: z.object({ found: z.boolean(), evidence: z.string().max(20) }),
  }))
  if (reply && !reply.found) return { flow, observation: 'Judge: not yet.' }
  const checked = workInFocus(flow).flatMap(({ findings }) => findings.flatMap(({ evidence }) => evidence))
  const proof = context
    .known(flow, flow.focus)
    .evidence.find((item) => item.id === reply?.evidence && checked.includes(item.id) && blamed(item) === flow.focus)
  if (proof) return { flow: settle(flow), observation: `Judge: found [${proof.id}].` }
  const [done, why] = await judgeByRule(context, flow)
  const overruled = reply ? ', as the model cited nothing that a check found here' : ''
  return { flow: done ? settle(flow) : flow, observation: `Judge, by rule${overruled}: ${why}.` }
}
