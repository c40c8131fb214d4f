import { takeExpertTurn } from '../../activities/agents/expert.js'
import { verify } from '../../activities/agents/verify.js'
import { type Ask, createAsk } from '../../activities/model/ask.js'
import { createEmbed } from '../../activities/model/embeddings.js'
import { ModelError } from '../../activities/model/error.js'
import { settingsFor } from '../../activities/model/settings.js'
import { PASS_SHARE, problemsOfSettings } from '../../activities/model/team.js'
import type { Config } from '../../schemas/config/config.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import { type Agent, tokensOf } from '../../schemas/model.js'
import type { Brief } from '../../schemas/team.js'
import type { CheckResult } from './check-result.js'

const AGENTS = ['intent', 'onset', 'diagnoser', 'detective'] as const
const FACT: Evidence = {
  ...{ id: 'e1', modality: 'metric', component: 'cart', service: 'cart', signal: 'cpu', role: 'cpu', direction: 'up' },
  ...{ text: 'cpu rose from 12% to 95%', shape: 'level shift up', since: '2024-03-01T10:30:00.000Z' },
  ...{ baseline: 12, observed: 95, unit: '%', strength: 1, points: [] },
}
/** A made-up incident, so that the check sends no telemetry. */
const BRIEF: Brief = { causes: [], evidence: [FACT], calls: [], missing: [], dismissed: [], lessons: [], lookups: [] }
const FIX = 'Check model.name, model.baseUrl and OPENAI_API_KEY. Until then, the rules answer.'
const LIMITS_FIX = 'Change that under "model" in the configuration.'
const WEAK_FIX = 'It can do no harm, but a stronger model will be of more use.'
const EMBEDDINGS_FIX = 'Check model.embeddings. Until then, precedents are found by their signs alone.'

function asProblem(error: unknown): { problem: string } {
  if (error instanceof ModelError) return { problem: error.message }
  throw error
}

/** A turn of the Root Detective, on this agent's model. */
async function checkTurn(ask: Ask, config: Config, agent: Agent, name: string): Promise<CheckResult> {
  const asAgent: Ask = (request) => ask({ ...request, agent })
  const own = { ...config, model: { ...config.model, agents: { detective: config.model.agents[agent] } } }
  const turn = {
    expert: 'detective',
    task: 'answer',
    tokens: (PASS_SHARE * config.model.tokensPerIncident) / 2,
  } as const
  const talk = { brief: BRIEF, refusals: [], remarks: [], longestOutput: 0, opinion: { claims: [] } }
  const result = await takeExpertTurn(asAgent, own, talk, turn).catch(asProblem)
  if (!('usage' in result) || result.problem) return { status: 'warn', text: `${name}: ${result.problem}`, fix: FIX }
  const { calls, claim, usage } = result
  if (!calls && !claim)
    return { status: 'warn', text: `${name}: the limits leave no room for a prompt`, fix: LIMITS_FIX }
  const refusal = claim && verify(claim, BRIEF)
  if (refusal)
    return { status: 'warn', text: `${name} answers, but the Reviewer refuses it: ${refusal.error}`, fix: WEAK_FIX }
  const did = calls ? 'calls a tool' : 'answers'
  return {
    status: 'ok',
    text: `${name} ${did} in a trial turn (${tokensOf(usage)} tokens, ${(usage.ms / 1000).toFixed(1)} s)`,
  }
}

/** Has each configured model take a real turn. Faultline works without them, so a failure is only a warning. */
export async function* checkModels(config: Config): AsyncGenerator<CheckResult> {
  for (const text of problemsOfSettings(config)) yield { status: 'warn', text, fix: LIMITS_FIX }
  const ask = createAsk(config)
  for (const agent of new Map(AGENTS.map((each) => [JSON.stringify(settingsFor(config, each)), each])).values()) {
    const model = settingsFor(config, agent)
    if (model) yield await checkTurn(ask, config, agent, model.name)
  }
  const { embeddings } = config.model
  if (!embeddings) return
  const { problem } = (await createEmbed(config)?.([FACT.text]).then(() => undefined, asProblem)) ?? {}
  yield problem
    ? { status: 'warn', text: `${embeddings.name}: ${problem}`, fix: EMBEDDINGS_FIX }
    : { status: 'ok', text: `${embeddings.name} answers` }
}
