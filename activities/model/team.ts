import type { Config } from '../../schemas/config/config.js'
import { Agent } from '../../schemas/model.js'
import { Expert, type Team } from '../../schemas/team.js'
import { modelFor } from './ask.js'

const SOP_ROLES = Agent.exclude(['intent', ...Expert.options]).options

/** The agents that use a model in an investigation, or null for none. */
export function teamOf(config: Config): Team | null {
  const experts = Expert.options.filter((expert) => modelFor(config, expert))
  const sopRoles = SOP_ROLES.some((role) => modelFor(config, role))
  const { crossReview, tokensPerIncident } = config.model
  return experts.length > 0 || sopRoles ? { experts, sopRoles, crossReview, tokensPerIncident } : null
}
