import OpenAI, { APIError } from 'openai'
import { z } from 'zod'
import { messageOf, rootCause } from '../../schemas/errors.js'
import { retryAfterMs } from '../../schemas/retry-after.js'
import { chatBodyOf, type Feature, featureNamedIn, UNENFORCED } from './chat-body.js'
import { ContextExceeded, ModelError, ModelTimeout } from './error.js'
import { Completion, isProse } from './reply.js'
import type { ModelRequest } from './request.js'
import type { Address, ModelSettings } from './settings.js'

/** A diagnosis that comes later than this is of little use, so a longer Retry-After ends the attempts. */
const MAX_RETRY_AFTER_MS = 120_000
const MAX_REASON_CHARACTERS = 160
const TOO_LONG = /context[ _](length|size|window|of)|too (long|large|many tokens)|exceeds? the (context|maximum)/i

const Embeddings = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1) })),
})

/** What the server said, if it refused the form of the request. llama.cpp gives a 500 for tools, and for a schema that it could not enforce. */
function refusalIn(error: unknown): string | undefined {
  if (!(error instanceof APIError)) return undefined
  const said = `${error.param ?? ''} ${error.message}`
  return [400, 413, 422].includes(error.status) ||
    (error.status === 500 && (/\btools\b/.test(said) || UNENFORCED.test(said)))
    ? said
    : undefined
}

/** An OpenAI-compatible server, and what each of its models has been found to refuse. */
export class ModelServer {
  private readonly client: OpenAI
  private readonly apiKey?: string
  private readonly refused = new Map<string, ReadonlySet<Feature>>()

  constructor(
    private readonly address: Address,
    private readonly timeoutMs: number,
  ) {
    this.apiKey = (address.apiKeyEnv && process.env[address.apiKeyEnv]) || undefined
    // Local servers need no key, but the SDK insists on one.
    this.client = new OpenAI({
      baseURL: address.baseUrl,
      apiKey: this.apiKey ?? 'none',
      maxRetries: 0,
      logLevel: 'off',
    })
  }

  /** Sends the request again without whatever the server refuses. The form that it answers is used from then on. */
  async complete(
    model: ModelSettings,
    request: ModelRequest<unknown>,
    thinkingTokens: number,
    cancelled?: AbortSignal,
  ): Promise<Completion> {
    const refused = new Set(this.refused.get(model.name))
    let thinking = thinkingTokens
    for (;;) {
      // The SDK's own timeout ends when the headers arrive, and a body can stall too.
      const timeout = AbortSignal.timeout(this.timeoutMs)
      const signal = cancelled ? AbortSignal.any([timeout, cancelled]) : timeout
      const { body, features } = chatBodyOf(model, request, request.maxTokens + thinking, refused)
      try {
        const completion = Completion.parse(await this.client.chat.completions.create(body, { signal }))
        // Some servers take tools and never show them to the model, as llama.cpp does with a template that has none.
        if (body.tools && isProse(completion)) refused.add('tools')
        this.refused.set(model.name, new Set([...(this.refused.get(model.name) ?? []), ...refused]))
        return completion
      } catch (error) {
        cancelled?.throwIfAborted()
        if (timeout.aborted) throw this.timedOut()
        const refusal = refusalIn(error)
        if (refusal === undefined) throw this.explain(error, 'a chat completion')
        if (TOO_LONG.test(refusal)) {
          if (thinking === 0) throw new ContextExceeded(this.explain(error, '').message)
          thinking = thinking > request.maxTokens ? Math.floor(thinking / 2) : 0
          continue
        }
        const named = featureNamedIn(refusal, features)
        // An error that names nothing gets one more try, with a request that every server knows.
        const dropped = named ? [named] : features.filter((feature) => feature !== 'max_tokens')
        if (dropped.length === 0) throw this.explain(error, 'a chat completion')
        for (const feature of dropped) refused.add(feature)
        if (!named) refused.add('response_format')
      }
    }
  }

  async embed(model: string, input: string[]): Promise<[text: string, vector: Float32Array][]> {
    const signal = AbortSignal.timeout(this.timeoutMs)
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
    return new ModelTimeout(`no reply within ${this.timeoutMs / 1000} s`, true)
  }

  /** The message is published and enters Temporal's history, so it must not echo the key or the URL's password. */
  private explain(error: unknown, expected: string): ModelError {
    if (error instanceof z.ZodError || error instanceof SyntaxError)
      return new ModelError(`the server did not answer with ${expected}`)
    const { apiKey } = this
    const said = messageOf(rootCause(error)).replace(/\/\/\S*@/g, '//')
    const reason = (apiKey ? said.replaceAll(apiKey, '<secret>') : said).slice(0, MAX_REASON_CHARACTERS)
    if (!(error instanceof APIError) || !error.status)
      return new ModelError(`the server cannot be reached: ${reason}`, true)
    const { status, headers } = error
    const key = this.address.apiKeyEnv ?? "the agent's apiKeyEnv"
    if (status === 401 || status === 403) return new ModelError(`the server answered ${status}; check ${key}`)
    const waitMs = retryAfterMs(headers, Date.now())
    const passing = status === 408 || status === 429 || status >= 500
    return new ModelError(`the server answered ${reason}`, passing && (waitMs ?? 0) <= MAX_RETRY_AFTER_MS, waitMs)
  }
}
