import type { Config } from '../../schemas/config/config.js'
import { type Agent, RULES } from '../../schemas/model.js'

export interface Address {
  baseUrl?: string
  /** The environment variable that holds the key. Absent for a server that gets none. */
  apiKeyEnv?: string
}

/** One agent's model, once its own settings, the common ones and the environment are combined. */
export interface ModelSettings extends Address {
  name: string
  reasoningEffort: Config['model']['reasoningEffort']
  thinkingTokens: number
  contextTokens: number
}

/** OPENAI_API_KEY goes to the common server alone. */
export function addressOf({ model }: Config, own: Address = {}): Address {
  const common = process.env.OPENAI_BASE_URL || model.baseUrl
  const { baseUrl = common, apiKeyEnv = baseUrl === common ? 'OPENAI_API_KEY' : undefined } = own
  return { baseUrl, apiKeyEnv }
}

/** Undefined if the agent reasons by rule. */
export function settingsFor(config: Config, agent: Agent): ModelSettings | undefined {
  const { model } = config
  const given = model.agents[agent]
  const own = typeof given === 'string' ? { name: given } : (given ?? {})
  const name = own.name ?? (process.env.FAULTLINE_MODEL?.trim() || model.name)
  if (name === undefined || name === RULES) return undefined
  return {
    name,
    ...addressOf(config, own),
    reasoningEffort: own.reasoningEffort ?? model.reasoningEffort,
    thinkingTokens: own.thinkingTokens ?? model.thinkingTokens,
    contextTokens: own.contextTokens ?? model.contextTokens ?? Number.POSITIVE_INFINITY,
  }
}

export const modelFor = (config: Config, agent: Agent): string | undefined => settingsFor(config, agent)?.name
