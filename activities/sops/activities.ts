import { entry } from '../../analysis/collections.js'
import type { SopActivities, SopCase } from '../../schemas/sop-flow.js'
import { hasEnded, takeStep } from '../../workflows/sop-flow.js'
import { chooseAction, proposeActions } from './choosing-roles.js'
import { Context, type SopDependencies } from './context.js'
import { openFlow } from './flow-state.js'
import { takeAction } from './flow-tools.js'
import { judge, nameFailureType } from './reading-roles.js'

export function createSopActivities(dependencies: SopDependencies): SopActivities {
  // Turns that are called as plain functions are given the same case, and so share what was read for it.
  const contexts = new WeakMap<SopCase, Context>()
  const contextOf = (sopCase: SopCase): Context => entry(contexts, sopCase, () => new Context(dependencies, sopCase))
  const activities: SopActivities = {
    async runSopsByRule(sopCase, from) {
      let flow = { ...('steps' in from ? from : await openFlow(contextOf(sopCase), from)), tokenBudget: 0 }
      while (!hasEnded(flow)) flow = await takeStep(activities, sopCase, flow)
      return flow
    },
    openSopFlow: (sopCase, start) => openFlow(contextOf(sopCase), start),
    proposeSopActions: (sopCase, flow) => proposeActions(contextOf(sopCase), flow),
    chooseSopAction: (sopCase, flow, actions) => chooseAction(contextOf(sopCase), flow, actions),
    takeSopAction: (sopCase, flow, action) => takeAction(contextOf(sopCase), flow, action),
    nameFailureType: (sopCase, flow) => nameFailureType(contextOf(sopCase), flow),
    judgeSopFlow: (sopCase, flow) => judge(contextOf(sopCase), flow),
  }
  return activities
}
