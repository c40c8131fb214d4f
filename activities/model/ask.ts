import type { Config } from '../../schemas/config/config.js'
import { type Agent, RULES, type Usage } from '../../schemas/model.js'
import { ModelError } from './error.js'
import { type ParsedReply, readReply } from './reply.js'
import { estimateTokens, type ModelRequest, promptTokensOf } from './request.js'
import type { Connection, ModelServer } from './server.js'

/** The smallest context that Faultline supports. Some servers truncate a longer prompt silently. */
export const CONTEXT_TOKENS = 8192

/** An invalid reply still costs tokens, so it is returned as a `problem` with its usage. */
export type ModelResponse<Reply> = ParsedReply<Reply> & { usage: Usage }

/** One call to the agent's model. Rejects with a ModelError if no reply can be had. */
export type Ask = <Reply>(request: ModelRequest<Reply>) => Promise<ModelResponse<Reply>>

/** Undefined if the agent reasons by rule. */
export function modelFor({ model }: Config, agent: Agent): string | undefined {
  const name = model.agents[agent] ?? (process.env.FAULTLINE_MODEL?.trim() || model.name)
  return name === RULES ? undefined : name
}

/** To the model's server, unless `other` names one. The SDK is slow to load, so a run with no model never does. */
export async function connect({ model }: Config, other: Partial<Connection> = {}): Promise<ModelServer> {
  const { ModelServer } = await import('./server.js')
  const { OPENAI_BASE_URL: url, OPENAI_API_KEY: key } = process.env
  const usual = url || model.baseUrl
  const { baseUrl = usual, timeoutMs = model.timeout } = other
  // The key is for the model's server alone.
  return new ModelServer({ baseUrl, apiKey: (baseUrl === usual && key) || undefined, timeoutMs })
}

/** Makes one attempt at each call; the engine owns the retries. */
export function createAsk(config: Config, cancellation?: () => AbortSignal): Ask {
  let server: Promise<ModelServer> | undefined
  return async (request) => {
    const model = modelFor(config, request.agent)
    if (!model) throw new ModelError(`no model is named for the ${request.agent} agent`)
    const promptTokens = promptTokensOf(request)
    if (promptTokens + request.maxTokens > CONTEXT_TOKENS)
      throw new ModelError(`a prompt of about ${promptTokens} tokens does not fit a context of ${CONTEXT_TOKENS}`)
    server ??= connect(config)
    const beganMs = performance.now()
    const { choices, usage } = await (await server).complete(model, request, cancellation?.())
    const content = choices[0]?.message.content ?? ''
    return {
      ...readReply(content, choices[0]?.finish_reason === 'length', request.reply),
      usage: {
        model,
        inputTokens: usage?.prompt_tokens ?? promptTokens,
        outputTokens: usage?.completion_tokens ?? estimateTokens(content),
        ms: Math.round(performance.now() - beganMs),
      },
    }
  }
}
