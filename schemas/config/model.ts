import { z } from 'zod'
import { Agent } from '../model.js'
import { Duration } from './duration.js'

/** Node's fetch gives up after this long without headers, whatever it is told. */
const MAX_TIMEOUT_MS = 300_000
const Name = z.string().trim().min(1).max(200)
const BaseUrl = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' })

export const modelConfig = {
  model: z
    .strictObject({
      /** FAULTLINE_MODEL overrides it. With neither, the agents reason by rule. */
      name: Name.optional(),
      /** OPENAI_BASE_URL overrides it. */
      baseUrl: BaseUrl.optional(),
      /** Also finds past incidents by what their messages mean. Its server is the model's, unless it has its own. */
      embeddings: z.strictObject({ name: Name, baseUrl: BaseUrl.optional() }).optional(),
      /** Another model for an agent, or "rules" for none. */
      agents: z.partialRecord(Agent, Name).default({}),
      crossReview: z.boolean().default(true),
      /** Of one attempt at one call. */
      timeout: Duration.refine((ms) => ms > 0 && ms <= MAX_TIMEOUT_MS, 'expected 1ms to 5m').prefault('1m'),
      /** The longest prompt. The evidence that matters least is left out to keep within it. */
      promptTokens: z.int().min(500).max(6000).default(2000),
      /** The longest reply of an expert. */
      replyTokens: z.int().min(100).max(2000).default(300),
      tokensPerIncident: z.int().positive().default(40_000),
      /** Across all workers that share a store. */
      tokensPerHour: z.int().positive().default(1_000_000),
    })
    .prefault({}),
}
