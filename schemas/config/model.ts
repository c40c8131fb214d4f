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
  name: Name.optional().describe("Its model's name."),
  baseUrl: BaseUrl.optional().describe('Its own server. OPENAI_API_KEY is not sent there.'),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Z_][A-Z0-9_]*$/, 'expected the name of an environment variable')
    .optional()
    .describe('The environment variable that holds the key for its server.'),
  reasoningEffort: ReasoningEffort.optional().describe('As model.reasoningEffort.'),
  thinkingTokens: ThinkingTokens.optional().describe('As model.thinkingTokens.'),
  contextTokens: ContextTokens.optional().describe('As model.contextTokens.'),
})

export const modelConfig = {
  model: z
    .strictObject({
      name: Name.optional().describe(
        "The model's name on its server. FAULTLINE_MODEL overrides it. With neither, the agents reason by rule.",
      ),
      baseUrl: BaseUrl.optional().describe(
        "An OpenAI-compatible server. OPENAI_BASE_URL overrides it. Unset: OpenAI's.",
      ),
      embeddings: z
        .strictObject({
          name: Name.describe("The embedding model's name."),
          baseUrl: BaseUrl.optional().describe("Its server. Unset: the model's."),
        })
        .optional()
        .describe('Also finds past incidents by what their messages mean.'),
      agents: z
        .partialRecord(Agent, z.union([Name, OwnModel]))
        .default({})
        .describe('For an agent: another model\'s name, "rules" for none, or settings of its own.'),
      crossReview: z
        .boolean()
        .default(true)
        .describe("Whether the experts review each other's claims, and answer again if another disagrees."),
      leads: z
        .boolean()
        .optional()
        .describe(
          "Whether the model's hypothesis goes before a sure answer of the rules. Unset: once feedback shows that it is right more often.",
        ),
      maxTurns: z
        .int()
        .min(1)
        .max(20)
        .default(6)
        .describe('The most turns that an agent has for one answer. With 1, it is offered no tools.'),
      timeout: Duration.refine((ms) => ms > 0 && ms <= MAX_TIMEOUT_MS, 'expected 1ms to 5m')
        .prefault('1m')
        .describe('The time for one attempt at one call, up to 5m.'),
      contextTokens: ContextTokens.optional().describe(
        "The model's context. Set it for a server that cuts long prompts silently, as Ollama does. Unset: until the server refuses.",
      ),
      promptTokens: z
        .int()
        .min(500)
        .optional()
        .describe(
          'The longest opening prompt, before tools and their results. Unset: a twentieth of tokensPerIncident.',
        ),
      replyTokens: z.int().min(100).default(500).describe('The longest reply of an agent, without its thinking.'),
      thinkingTokens: ThinkingTokens.default(4000).describe(
        'What a model may spend on thinking before each reply. It counts towards the other limits.',
      ),
      reasoningEffort: ReasoningEffort.default('low').describe(
        'How hard a model that thinks should think. It is left out for a model that refuses it.',
      ),
      tokensPerIncident: z
        .int()
        .positive()
        .default(40_000)
        .describe(
          "Tokens for all the model's work on one incident, or on one query of `diagnose`. A question that is asked afterwards has as many again.",
        ),
      tokensPerHour: z.int().positive().default(1_000_000).describe('Tokens for all the workers that share a store.'),
    })
    .prefault({}),
}
