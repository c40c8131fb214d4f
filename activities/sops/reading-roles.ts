import type { Flow } from '../../schemas/sop-flow.js'
import type { Context } from './context.js'
import { focusOf, withFocus, workInFocus } from './flow-state.js'
import type { Turn } from './flow-tools.js'
import { generatedName } from './generate.js'
import { newMatches } from './match.js'

/** A past incident must be this alike before its family is tried in place of the one that the signs suggest. */
const CLOSE_SIMILARITY = 0.8

/** The Ob role: the failure family whose SOPs are looked for next. */
export function nameFailureType(flow: Flow): Turn {
  const { family, precedents } = focusOf(flow)
  const close = precedents.find((past) => past.similarity >= CLOSE_SIMILARITY && past.family !== 'unknown')
  const likely = close?.family ?? family
  return { flow: withFocus(flow, { likely }), observation: `Ob, by rule: ${likely}.` }
}

async function isDone(context: Context, flow: Flow): Promise<[done: boolean, why: string]> {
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

/** The Judge role: whether the suspect in focus needs more checks. */
export async function judge(context: Context, flow: Flow): Promise<Turn> {
  const [done, why] = await isDone(context, flow)
  return { flow: done ? settle(flow) : flow, observation: `Judge, by rule: ${why}.` }
}
