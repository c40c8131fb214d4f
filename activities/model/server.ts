import OpenAI, { APIError } from 'openai'
import { z } from 'zod'
import { messageOf, rootCause } from '../../schemas/errors.js'
import { retryAfterMs } from '../../schemas/retry-after.js'
import { ModelError, ModelTimeout } from './error.js'
import { jsonSchemaOf, type ModelRequest, messagesOf } from './request.js'

/** A diagnosis that comes later than this is of little use, so a longer Retry-After ends the attempts. */
const MAX_RETRY_AFTER_MS = 120_000
const MAX_REASON_CHARACTERS = 160
/** What some servers refuse by name, with a 400. */
const OPTIONAL_PARAMETERS = ['max_tokens', 'temperature', 'response_format']

const count = z.int().positive().optional().catch(undefined)
const Completion = z.object({
  choices: z.array(z.object({ message: z.object({ content: z.string().nullish() }), finish_reason: z.unknown() })),
  usage: z.object({ prompt_tokens: count, completion_tokens: count }).nullish(),
})
export type Completion = z.infer<typeof Completion>
const Embeddings = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1) })),
})

export interface Connection {
  baseUrl?: string
  apiKey?: string
  timeoutMs: number
}

/** An OpenAI-compatible server, and what it has been found to refuse. */
export class ModelServer {
  private readonly client: OpenAI
  private readonly refused = new Set<string>()

  constructor(private readonly connection: Connection) {
    // Local servers need no key, but the SDK insists on one.
    const { baseUrl: baseURL, apiKey = 'none' } = connection
    this.client = new OpenAI({ baseURL, apiKey, maxRetries: 0, logLevel: 'off' })
  }

  async complete(model: string, request: ModelRequest<unknown>, cancelled?: AbortSignal): Promise<Completion> {
    // The SDK's own timeout ends when the headers arrive, and a body can stall too.
    const timeout = AbortSignal.timeout(this.connection.timeoutMs)
    const signal = cancelled ? AbortSignal.any([timeout, cancelled]) : timeout
    const body = this.bodyOf(model, request)
    try {
      return Completion.parse(await this.client.chat.completions.create(body, { signal }))
    } catch (error) {
      cancelled?.throwIfAborted()
      if (timeout.aborted) throw this.timedOut()
      const badRequest = error instanceof APIError && error.status === 400 ? `${error.param} ${error.message}` : ''
      const named = OPTIONAL_PARAMETERS.find((name) => name in body && badRequest.includes(name))
      if (!named || /context/i.test(badRequest)) throw this.explain(error, 'a chat completion')
      this.refused.add(`${model} ${named}`)
      return this.complete(model, request, cancelled)
    }
  }

  async embed(model: string, input: string[]): Promise<[text: string, vector: Float32Array][]> {
    const signal = AbortSignal.timeout(this.connection.timeoutMs)
    // The SDK would ask for base64, which some servers do not know.
    const { data } = await this.client.embeddings
      .create({ model, input, encoding_format: 'float' }, { signal })
      .then(Embeddings.parse)
      .catch((error: unknown) => Promise.reject(signal.aborted ? this.timedOut() : this.explain(error, 'embeddings')))
    return input.map((text, place) => {
      const found = data.find(({ index }, at) => (index ?? at) === place)
      if (!found) throw new ModelError('the server left a text without an embedding')
      return [text, Float32Array.from(found.embedding)]
    })
  }

  private timedOut(): ModelTimeout {
    return new ModelTimeout(`no reply within ${this.connection.timeoutMs / 1000} s`, true)
  }

  private bodyOf(model: string, request: ModelRequest<unknown>): OpenAI.ChatCompletionCreateParamsNonStreaming {
    const takes = (parameter: string): boolean => !this.refused.has(`${model} ${parameter}`)
    const format = { name: request.agent, strict: true, schema: { ...jsonSchemaOf(request.reply) } }
    return {
      model,
      messages: messagesOf(request),
      // Ollama knows only the older name, and reasoning models only the newer.
      [takes('max_tokens') ? 'max_tokens' : 'max_completion_tokens']: request.maxTokens,
      ...(takes('temperature') && { temperature: 0 }),
      ...(takes('response_format') && { response_format: { type: 'json_schema', json_schema: format } }),
    }
  }

  /** The message is published and enters Temporal's history, so it must not echo the key or the URL's password. */
  private explain(error: unknown, expected: string): ModelError {
    if (error instanceof z.ZodError || error instanceof SyntaxError)
      return new ModelError(`the server did not answer with ${expected}`)
    const { apiKey } = this.connection
    const said = messageOf(rootCause(error)).replace(/\/\/\S*@/g, '//')
    const reason = (apiKey ? said.replaceAll(apiKey, '<secret>') : said).slice(0, MAX_REASON_CHARACTERS)
    if (!(error instanceof APIError) || !error.status)
      return new ModelError(`the server cannot be reached: ${reason}`, true)
    const { status, headers } = error
    if (status === 401 || status === 403) return new ModelError(`the server answered ${status}; check OPENAI_API_KEY`)
    const waitMs = retryAfterMs(headers, Date.now())
    const passing = status === 408 || status === 429 || status >= 500
    return new ModelError(`the server answered ${reason}`, passing && (waitMs ?? 0) <= MAX_RETRY_AFTER_MS, waitMs)
  }
}
