// The tools as agents use them: what they are offered, and how a result joins the brief.
import { z } from 'zod'
import type { Scope } from '../../schemas/case-file.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import type { Brief, Lookup, ToolCall } from '../../schemas/team.js'
import type { ToolSpec } from '../model/request.js'
import { TOOLS, type Toolbox, withoutBlanks } from '../tools/toolbox.js'

/** These keep a case, and the diagnosis that takes its evidence, small. */
const MAX_FOUND_EVIDENCE = 150
const MAX_SUMMARY_CHARACTERS = 300

/** Without `from` and `to`: every turn pays for the definitions, and the range is the incident's. */
export const TOOL_SPECS: ToolSpec[] = TOOLS.map(({ name, description, parameters }) => {
  const { from: _, to: __, ...shape } = parameters.shape
  return { name, description, input: z.strictObject(shape) }
})

/** The same for two calls that ask the same. */
export function describeCall({ tool, arguments: given }: ToolCall): string {
  const entries = Object.entries(withoutBlanks(given) as object).sort(([a], [b]) => (a < b ? -1 : 1))
  return `${tool} ${JSON.stringify(Object.fromEntries(entries))}`
}

export const wasCalled = ({ lookups }: Brief, call: ToolCall): boolean =>
  lookups.some((earlier) => describeCall(earlier.call) === describeCall(call))

const identityOf = ({ component, signal, role, text }: Evidence): string =>
  JSON.stringify([component, signal, role, text])

/** Calls a tool, and adds its result and its new evidence to the brief. A repeated call is refused. */
export async function lookUp(toolbox: Toolbox, scope: Scope, brief: Brief, call: ToolCall): Promise<Lookup> {
  const add = (lookup: Omit<Lookup, 'call'>): Lookup => {
    brief.lookups.push({ call, ...lookup })
    return { call, ...lookup }
  }
  if (wasCalled(brief, call))
    return add({ result: 'Refused: its result is above.', evidence: [], mistake: 'repetition' })
  const { text, evidence, error, degraded } = await toolbox.call(scope, call.tool, call.arguments)
  const ids = evidence.flatMap((fact) => {
    const known = brief.evidence.find((item) => identityOf(item) === identityOf(fact))
    if (known) return known.id
    if (brief.evidence.filter(({ query }) => query).length >= MAX_FOUND_EVIDENCE) return []
    const id = `e${brief.evidence.length + 1}`
    brief.evidence.push({ ...fact, id })
    return id
  })
  const notes = text.split('\n').filter((line) => !evidence.some(({ id }) => line.startsWith(`[${id}]`)))
  const full = ids.length < evidence.length ? ['The case holds all the evidence that it can. Answer now.'] : []
  return add({
    result: [...full, ...notes].join('\n'),
    evidence: ids,
    ...(error !== undefined && { mistake: 'invalidCall' }),
    ...(degraded.length > 0 && { degraded }),
  })
}

/** For a reader of the steps. */
export function summaryOf({ result, evidence }: Lookup): string {
  if (evidence.length > 0) return `Found [${evidence.join(', ')}]`
  const line = result.replace(/\s+/g, ' ')
  return line.length > MAX_SUMMARY_CHARACTERS ? `${line.slice(0, MAX_SUMMARY_CHARACTERS)}…` : line
}
