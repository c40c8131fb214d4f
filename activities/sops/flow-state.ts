import type { CaseFile } from '../../schemas/case-file.js'
import { blamed, SURE } from '../../schemas/diagnosis.js'
import type { Flow, FlowSuspect, Lead, SopCase, Work } from '../../schemas/sop-flow.js'
import { findRoots } from '../agents/detective.js'
import { findTypes } from '../agents/diagnoser.js'
import { fillIn } from './advice.js'
import type { Context } from './context.js'
import { shipped } from './library.js'
import { fits } from './match.js'

const MAX_CAUSES = 3

/** The causes that the rules would name. */
function leadsByRule(sopCase: SopCase): Lead[] {
  const rest = { impact: [], changes: [], missing: [], degraded: [], steps: [] }
  const caseFile: CaseFile = { ...sopCase, ...rest, severity: 'minor' }
  const { types } = findTypes(caseFile)
  return findRoots(caseFile).roots.map((root) => ({
    ...root,
    family: types.find(({ component }) => component === root.component)?.family ?? 'unknown',
  }))
}

export async function openFlow(context: Context, leads?: Lead[]): Promise<Flow> {
  const { sopCase } = context
  const general = [...(await context.library()).values()].map(({ sop }) => sop).filter((sop) => !sop.parent)
  const suspects = (leads ?? leadsByRule(sopCase)).slice(0, MAX_CAUSES).map((lead, place): FlowSuspect => {
    const { component, service, family, confidence } = lead
    const name = blamed(lead)
    const fitting = general.filter((sop) => fits(sop, family, { ...sopCase, suspect: name }))
    return {
      ...{ name, component, service, family, confidence, likely: family, precedents: [], settled: false },
      pursued: place === 0 || confidence >= SURE,
      generalAdvice: fitting.flatMap(({ next }) => next.flatMap((advice) => fillIn(advice, lead))),
    }
  })
  return {
    ...{ rules: shipped().rules, suspects, focus: suspects[0]?.name ?? '', after: 'start' },
    ...{ work: [], taken: [], evidence: [], steps: [] },
  }
}

export function focusOf(flow: Flow): FlowSuspect {
  const suspect = flow.suspects.find(({ name }) => name === flow.focus)
  if (!suspect) throw new Error(`${flow.focus} is not a suspect`)
  return suspect
}

export const workInFocus = (flow: Flow): Work[] => flow.work.filter(({ suspect }) => suspect === flow.focus)

export function withFocus(flow: Flow, change: Partial<FlowSuspect>): Flow {
  return { ...flow, suspects: flow.suspects.map((one) => (one.name === flow.focus ? { ...one, ...change } : one)) }
}

export function withWork(flow: Flow, work: Work): Flow {
  const isSame = ({ suspect, sop }: Work): boolean => suspect === work.suspect && sop.name === work.sop.name
  return { ...flow, work: flow.work.map((one) => (isSame(one) ? work : one)) }
}
