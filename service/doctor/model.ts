import { z } from 'zod'
import { createAsk, modelFor } from '../../activities/model/ask.js'
import { createEmbed } from '../../activities/model/embeddings.js'
import { ModelError } from '../../activities/model/error.js'
import type { Config } from '../../schemas/config/config.js'
import { Agent } from '../../schemas/model.js'
import type { CheckResult } from './check-result.js'

const QUESTION = {
  system: 'This is a test of the connection.',
  user: 'Set "ready" to true.',
  reply: z.object({ ready: z.boolean() }),
  maxTokens: 100,
}
const FIX = 'Check model.name, model.baseUrl and OPENAI_API_KEY. Until then, the rules answer.'
const EMBEDDINGS_FIX = 'Check model.embeddings. Until then, precedents are found by their signs alone.'

function asProblem(error: unknown): { problem: string } {
  if (error instanceof ModelError) return { problem: error.message }
  throw error
}

function resultFor(name: string, problem: string | undefined, fix: string): CheckResult {
  return problem ? { status: 'warn', text: `${name}: ${problem}`, fix } : { status: 'ok', text: `${name} answers` }
}

/** Asks each configured model one short question. Faultline works without them, so a failure is only a warning. */
export async function* checkModels(config: Config): AsyncGenerator<CheckResult> {
  const ask = createAsk(config)
  for (const [name, agent] of new Map(Agent.options.map((each) => [modelFor(config, each), each]))) {
    if (name === undefined) continue
    const { problem } = await ask({ ...QUESTION, agent }).catch(asProblem)
    yield resultFor(name, problem, FIX)
  }
  const embedding = createEmbed(config)?.([QUESTION.system]).then(() => undefined, asProblem)
  if (config.model.embeddings) yield resultFor(config.model.embeddings.name, (await embedding)?.problem, EMBEDDINGS_FIX)
}
