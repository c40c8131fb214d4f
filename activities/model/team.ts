// Which agents use a model, and whether their limits let them.
import type { Config } from '../../schemas/config/config.js'
import { Agent, RULES } from '../../schemas/model.js'
import type { Expert } from '../../schemas/team.js'
import { modelFor, settingsFor } from './settings.js'

/** A shorter prompt holds no evidence. */
const MIN_PROMPT_TOKENS = 500
/** About what the tools' definitions, the suggested calls and the form of the answer add to a prompt. */
const TOOLS_TOKENS = 1500
/** With fewer, a turn with tools could show too little of the evidence. As many again are kept for the answer. */
export const MIN_TOOL_TURN_TOKENS = 3000
/** What one pass may spend of the tokens that an incident has left. The rest is kept back, because the rules' answer may change or be marked wrong. */
export const PASS_SHARE = 0.75
/** The roles of the SOP flow, whose work the experts now do. The configuration may still name them. */
const RETIRED_ROLES = Agent.extract(['main', 'action', 'code', 'ob', 'judge']).options

/** The experts that use a model, the most needed first. */
export function expertsOf(config: Config): Expert[] {
  return (['detective', 'diagnoser', 'onset'] as const).filter((expert) => modelFor(config, expert))
}

/** The longest prompt before tools and their results. */
export function openingTokensOf({ promptTokens, tokensPerIncident }: Config['model']): number {
  return promptTokens ?? Math.max(MIN_PROMPT_TOKENS, Math.floor(tokensPerIncident / 20))
}

/** What one turn needs, with room for a few results. */
export const turnTokensOf = (model: Config['model']): number =>
  openingTokensOf(model) + model.replyTokens + MIN_PROMPT_TOKENS

/** The Anomaly Sentinel has no tools, since onsets are in the evidence. */
export const mayUseTools = (expert: Expert): boolean => expert !== 'onset'

function problemOfContext({ replyTokens, maxTurns }: Config['model'], expert: Expert, context: number): string | false {
  const forPrompt = replyTokens + MIN_PROMPT_TOKENS
  if (context < forPrompt)
    return `model.replyTokens (${replyTokens}) leaves the ${expert} no room for a prompt in its contextTokens (${context})`
  const needed = forPrompt + TOOLS_TOKENS
  return (
    maxTurns > 1 &&
    mayUseTools(expert) &&
    context < needed &&
    `the ${expert}'s contextTokens (${context}) leave too little room for tools; raise it to ${needed} or more`
  )
}

/** The settings that keep a model from working as it was meant to. They are warnings, since the rules still answer. */
export function problemsOfSettings(config: Config): string[] {
  const { model } = config
  const experts = expertsOf(config)
  const retired = RETIRED_ROLES.filter((role) => (model.agents[role] ?? RULES) !== RULES)
  const needed = Math.ceil((experts.length * turnTokensOf(model)) / PASS_SHARE)
  const limits = (['tokensPerIncident', 'tokensPerHour'] as const).filter((key) => model[key] < needed)
  const usesTools = model.maxTurns > 1 && experts.some(mayUseTools)
  const forTools = Math.ceil((2 * MIN_TOOL_TURN_TOKENS * experts.length) / PASS_SHARE)
  const ofAgents = experts.flatMap((expert) => {
    const { contextTokens = 0, apiKeyEnv } = settingsFor(config, expert) ?? {}
    return [
      problemOfContext(model, expert, contextTokens),
      apiKeyEnv &&
        apiKeyEnv !== 'OPENAI_API_KEY' &&
        !process.env[apiKeyEnv] &&
        `${apiKeyEnv}, the ${expert}'s key, is not set`,
    ]
  })
  return [
    ...limits.map(
      (key) =>
        `model.${key} (${model[key]}) is too low for every expert to answer once with these promptTokens and replyTokens; raise it to ${needed} or more`,
    ),
    limits.length === 0 &&
      usesTools &&
      model.tokensPerIncident < forTools &&
      `model.tokensPerIncident (${model.tokensPerIncident}) leaves too little for the experts to call tools; raise it to ${forTools} or more`,
    ...ofAgents,
    retired.length > 0 && `model.agents.${retired.join(', ')}: unused, since the experts now run the SOPs themselves`,
  ].filter((problem) => typeof problem === 'string')
}
