import { blamed, type Diagnosis, ownerOf } from '../../../schemas/diagnosis.js'

export type Call = Diagnosis['calls'][number]
export type Part = 'cause' | 'suspect' | 'impact' | 'affected' | 'on the path' | 'ruled out' | 'candidate'

export interface Spread {
  /** What each service or node that matters has to do with the incident, the cause first. */
  parts: Map<string, Part>
  /** The calls along which the trouble travelled. */
  path: Set<Call>
}

/** For each service that depends on `cause`, its first call on a shortest way there. */
function waysTo(cause: string, calls: readonly Call[]): Map<string, Call | undefined> {
  const ways = new Map<string, Call | undefined>([[cause, undefined]])
  for (const reached of ways.keys()) {
    for (const call of calls) if (call.callee === reached && !ways.has(call.caller)) ways.set(call.caller, call)
  }
  return ways
}

export function spreadOf(diagnosis: Diagnosis): Spread {
  const { status, causes, chain, ruledOut, calls } = diagnosis
  const parts = new Map<string, Part>()
  const assign = (component: string, part: Part): void => {
    const name = ownerOf(component, diagnosis)
    if (!parts.has(name)) parts.set(name, part)
  }
  const [first] = causes
  if (first) assign(first.component, status === 'diagnosed' ? 'cause' : 'suspect')
  for (const link of chain) if (link.stage === 'impact') assign(link.component, 'impact')
  for (const link of chain) assign(link.component, 'affected')

  const ways = waysTo(first ? blamed(first) : '', calls)
  for (const name of parts.keys()) {
    const next = ways.get(name)?.callee
    if (next !== undefined) assign(next, 'on the path')
  }
  const path = new Set(calls.filter(({ caller, callee }) => parts.has(caller) && parts.has(callee) && ways.has(callee)))
  for (const { component } of ruledOut) assign(component, 'ruled out')
  for (const { component } of causes) assign(component, 'candidate')
  return { parts, path }
}
