import { randomUUID } from 'node:crypto'
import { type FastifyInstance, fastify } from 'fastify'
import { z } from 'zod'
import { estimateTokens } from '../activities/model/request.js'
import { entry, sumOf } from '../analysis/collections.js'
import { InputError, messageOf } from '../schemas/errors.js'
import { Expert } from '../schemas/team.js'
import type { Registry } from './registry.js'
import { type StartWorker, type Worker, WorkerEnded } from './worker.js'

const DEFAULT_REPLY_TOKENS = 300
/** The smallest context among the base models that can be trained. */
const CONTEXT_TOKENS = 8192

const ChatRequest = z.object({
  model: z.string(),
  messages: z.array(z.object({ role: z.enum(['system', 'user', 'assistant']), content: z.string() })).min(1),
  max_tokens: z.int().positive().default(DEFAULT_REPLY_TOKENS),
  response_format: z.object({ json_schema: z.object({ schema: z.looseObject({}) }).optional() }).optional(),
  tools: z.undefined('tools are not supported').optional(),
  stream: z.literal(false, 'streaming is not supported').optional(),
})

const failure = (message: string) => ({ error: { message } })

/** An OpenAI-compatible server with a model for each expert: the adapter in use at the moment of the request. */
export async function adapterServer(registry: Registry, startWorker: StartWorker): Promise<FastifyInstance> {
  const workers = new Map<string, Promise<Worker>>()
  function workerFor(base: string): Promise<Worker> {
    return entry(workers, base, () =>
      startWorker(base, 0).catch((error: unknown) => {
        workers.delete(base)
        throw error
      }),
    )
  }
  /** With no adapter in use, an expert is left with the base model that it was last trained from. */
  const baseOf = (expert: Expert): string | undefined =>
    (registry.current(expert) ?? registry.all().findLast((adapter) => adapter.expert === expert))?.base
  const served = (): Expert[] => Expert.options.filter(baseOf)

  if (served().length === 0)
    throw new InputError(`there are no adapters in ${registry.folder}; "faultline train" makes them`)
  const server = fastify({ forceCloseConnections: true })
  server.addHook('onClose', () => Promise.allSettled([...workers.values()].map(async (one) => (await one).stop())))
  server.get('/v1/models', async () => ({
    object: 'list',
    data: served().map((id) => ({ id, object: 'model', created: 0, owned_by: 'faultline' })),
  }))
  server.post('/v1/chat/completions', async (request, response) => {
    const { data, error } = ChatRequest.safeParse(request.body)
    if (!data) return response.code(400).send(failure(z.prettifyError(error)))
    const { model, messages, max_tokens: maxTokens, response_format: format } = data
    const expert = served().find((name) => name === model)
    const base = expert && baseOf(expert)
    if (!base) return response.code(404).send(failure(`there is no model "${model}"; ask for ${served().join(' or ')}`))
    if (sumOf(messages, ({ content }) => estimateTokens(content)) + maxTokens > CONTEXT_TOKENS)
      return response.code(400).send(failure(`the prompt and its reply exceed the context of ${CONTEXT_TOKENS} tokens`))
    const adapter = registry.current(expert)
    const prompt = { messages, schema: format?.json_schema?.schema ?? null, maxTokens }
    try {
      const replies = await (await workerFor(base)).answer([prompt], adapter && registry.folderOf(adapter))
      const [input, output] = [sumOf(replies, (one) => one.promptTokens), sumOf(replies, (one) => one.replyTokens)]
      return {
        ...{ id: `chatcmpl-${randomUUID()}`, object: 'chat.completion', created: Math.floor(Date.now() / 1000) },
        model: adapter?.name ?? base,
        choices: replies.map(({ content, truncated }, index) => ({
          index,
          message: { role: 'assistant', content },
          finish_reason: truncated ? 'length' : 'stop',
        })),
        usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
      }
    } catch (cause) {
      if (cause instanceof WorkerEnded) workers.delete(base)
      return response.code(500).send(failure(messageOf(cause)))
    }
  })

  try {
    // Loaded now, so that the first request does not time out on it.
    for (const base of served().flatMap((expert) => baseOf(expert) ?? [])) await workerFor(base)
  } catch (error) {
    await server.close()
    throw error
  }
  return server
}
