import { z } from 'zod'
import { Agent } from '../model.js'
import { Duration } from './duration.js'

/** Node's fetch gives up after this long without headers, whatever it is told. */
const MAX_TIMEOUT_MS = 300_000
const Name = z.string().trim().min(1).max(200)
const BaseUrl = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' })
const ReasoningEffort = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh'])
const ThinkingTokens = z.int().min(0)
const ContextTokens = z.int().min(1000)

/** What is unset is as for the other agents. */
const OwnModel = z.strictObject({
  /** The model's name on its server. */
  name: Name.optional(),
  /** Its own server. OPENAI_API_KEY is not sent there. */
  baseUrl: BaseUrl.optional(),
  /** The environment variable that holds the key for its server. */
  apiKeyEnv: z
    .string()
    .regex(/^[A-Z_][A-Z0-9_]*$/, 'expected the name of an environment variable')
    .optional(),
  /** As model.reasoningEffort. */
  reasoningEffort: ReasoningEffort.optional(),
  /** As model.thinkingTokens. */
  thinkingTokens: ThinkingTokens.optional(),
  /** As model.contextTokens. */
  contextTokens: ContextTokens.optional(),
})

export const modelConfig = {
  model: z
    .strictObject({
      /** FAULTLINE_MODEL overrides it. With neither, the agents reason by rule. */
      name: Name.optional(),
      /** OPENAI_BASE_URL overrides it. */
      baseUrl: BaseUrl.optional(),
      /** Also finds past incidents by what their messages mean. Its server is the model's, unless it has its own. */
      embeddings: z.strictObject({ name: Name, baseUrl: BaseUrl.optional() }).optional(),
      /** For an agent: another model's name, "rules" for none, or settings of its own. */
      agents: z.partialRecord(Agent, z.union([Name, OwnModel])).default({}),
      /** Whether the experts review each other's claims, and answer again if another disagrees. */
      crossReview: z.boolean().default(true),
      /** Whether the model's hypothesis goes before a sure answer of the rules. Unset: once feedback shows that it is right more often. */
      leads: z.boolean().optional(),
      /** The most turns that an agent has for one answer. With 1, it is offered no tools. */
      maxTurns: z.int().min(1).max(20).default(6),
      /** Of one attempt at one call. */
      timeout: Duration.refine((ms) => ms > 0 && ms <= MAX_TIMEOUT_MS, 'expected 1ms to 5m').prefault('1m'),
      /** The model's context. Set it for a server that cuts long prompts silently, as Ollama does. Unset: until the server refuses. */
      contextTokens: ContextTokens.optional(),
      /** The longest opening prompt, before tools and their results. Unset: a twentieth of tokensPerIncident. */
      promptTokens: z.int().min(500).optional(),
      /** The longest reply of an agent, without its thinking. */
      replyTokens: z.int().min(100).default(500),
      /** What a model may spend on thinking before each reply. It counts towards the other limits. */
      thinkingTokens: ThinkingTokens.default(4000),
      /** How hard a model that thinks should think. It is left out for a model that refuses it. */
      reasoningEffort: ReasoningEffort.default('low'),
      /** For all the model's work on one incident, or on one query of `diagnose`. A question that is asked afterwards has as many again. */
      tokensPerIncident: z.int().positive().default(40_000),
      /** Across all workers that share a store. */
      tokensPerHour: z.int().positive().default(1_000_000),
    })
    .prefault({}),
}
