import { entry } from '../../analysis/collections.js'
import type { Config } from '../../schemas/config/config.js'
import type { Usage } from '../../schemas/model.js'
import { ContextExceeded, ModelError } from './error.js'
import { contentOf, type ParsedReply, readCompletion } from './reply.js'
import { estimateTokens, type ModelRequest, promptTokensOf } from './request.js'
import type { ModelServer } from './server.js'
import { type Address, settingsFor } from './settings.js'

/** An invalid reply still costs tokens, so it is returned as a `problem` with its usage. */
export type ModelResponse<Reply> = ParsedReply<Reply> & { usage: Usage }

/** One call to the agent's model. Rejects with a ModelError if no reply can be had. */
export type Ask = <Reply>(request: ModelRequest<Reply>) => Promise<ModelResponse<Reply>>

/** The SDK is slow to load, so a run with no model never does. */
export async function connect(address: Address, timeoutMs: number): Promise<ModelServer> {
  const { ModelServer } = await import('./server.js')
  return new ModelServer(address, timeoutMs)
}

/** The model's allowance for thinking, as far as its context and the request's total leave room for it. */
export function thinkingTokensOf(config: Config, request: ModelRequest<unknown>): number {
  const { thinkingTokens = 0, contextTokens = 0 } = settingsFor(config, request.agent) ?? {}
  const room = Math.min(contextTokens, request.totalTokens ?? contextTokens)
  return Math.max(0, Math.min(thinkingTokens, room - promptTokensOf(request) - request.maxTokens))
}

/** Makes one attempt at each call; the engine owns the retries. */
export function createAsk(config: Config, cancellation?: () => AbortSignal): Ask {
  const servers = new Map<string, Promise<ModelServer>>()
  return async (request) => {
    const model = settingsFor(config, request.agent)
    if (!model) throw new ModelError(`no model is named for the ${request.agent} agent`)
    const promptTokens = promptTokensOf(request)
    if (promptTokens + request.maxTokens > model.contextTokens)
      throw new ContextExceeded(`a prompt of about ${promptTokens} tokens does not fit model.contextTokens`)
    const server = await entry(servers, `${model.baseUrl} ${model.apiKeyEnv}`, () =>
      connect(model, config.model.timeout),
    )
    const beganMs = performance.now()
    const completion = await server.complete(model, request, thinkingTokensOf(config, request), cancellation?.())
    const { prompt_tokens: inputTokens = promptTokens, ...counted } = completion.usage ?? {}
    const written = counted.completion_tokens ?? estimateTokens(contentOf(completion))
    // Gemini counts its thinking in the total alone.
    const outputTokens = Math.max(written, (counted.total_tokens ?? 0) - inputTokens)
    return {
      ...readCompletion(completion, request.reply),
      usage: { model: model.name, inputTokens, outputTokens, ms: Math.round(performance.now() - beganMs) },
    }
  }
}
