import { z } from 'zod'
import { createAsk, modelFor } from '../../activities/model/ask.js'
import { ModelError } from '../../activities/model/error.js'
import type { Config } from '../../schemas/config/config.js'
import { Agent } from '../../schemas/model.js'
import type { Finding } from './finding.js'

const QUESTION = {
  system: 'This is a test of the connection.',
  user: 'Set "ready" to true.',
  reply: z.object({ ready: z.boolean() }),
  maxTokens: 100,
}
const FIX = 'Check model.name, model.baseUrl and OPENAI_API_KEY. Until then, the rules answer.'

/** Asks each configured model one short question. Faultline works without them, so a failure is only a warning. */
export async function* checkModels(config: Config): AsyncGenerator<Finding> {
  const ask = createAsk(config)
  for (const [name, agent] of new Map(Agent.options.map((each) => [modelFor(config, each), each]))) {
    if (name === undefined) continue
    const { problem } = await ask({ ...QUESTION, agent }).catch((error: unknown) =>
      error instanceof ModelError ? { problem: error.message } : Promise.reject(error),
    )
    yield problem
      ? { status: 'warn', text: `${name}: ${problem}`, fix: FIX }
      : { status: 'ok', text: `${name} answers` }
  }
}
