// Flow-of-Action's action set (arXiv 2502.08224): a few next actions, of which the first is the rule's own.
// An agent may take any of them, or any other.
import { blamed } from '../../schemas/diagnosis.js'
import type { Brief, ToolCall } from '../../schemas/team.js'
import { describeCall, wasCalled } from './lookups.js'

const MAX_ACTIONS = 5

const on = (tool: string, service: unknown): ToolCall[] => (service ? [{ tool, arguments: { service } }] : [])

/** A look at an entity leads to its SOPs, and an SOP's result to the past incidents that resemble it. */
function ruledActions({ lookups }: Brief): ToolCall[] {
  const { call } = lookups.findLast((lookup) => !lookup.mistake && lookup.call.arguments.service) ?? {}
  return on(call?.tool === 'run_sop' ? 'list_incidents' : 'run_sop', call?.arguments.service)
}

export function actionSet(brief: Brief): ToolCall[] {
  // The rules have already run the SOPs of their first cause.
  const [first, second, third] = brief.causes.map(blamed)
  const actions = [
    ...ruledActions(brief),
    ...on('run_sop', second),
    ...on('get_entity', first),
    { tool: 'list_changes', arguments: {} },
    ...on('search_logs', first),
    { tool: 'list_entities', arguments: {} },
    ...on('get_trace', first),
    ...on('run_sop', third),
  ]
  const distinct = new Map(actions.map((action) => [describeCall(action), action]))
  return [...distinct.values()].filter((action) => !wasCalled(brief, action)).slice(0, MAX_ACTIONS)
}
