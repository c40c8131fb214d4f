// The body of a chat request, and the parts of it that a server may refuse.
import type OpenAI from 'openai'
import { jsonSchemaOf, type ModelRequest, messagesOf, replySchemaOf } from './request.js'
import type { ModelSettings } from './settings.js'

/** The words by which a server's error names each part. The first that matches and was sent is left out. */
const FEATURES = {
  max_tokens: /\bmax_tokens\b.*(unsupported|not supported|max_completion_tokens)|unsupported.*\bmax_tokens\b/is,
  temperature: /temperature/i,
  reasoning_effort: /reasoning|thinking/i,
  tool_choice: /tool_choice/i,
  schemaLimits: /\b(m(in|ax)(Length|Items|imum)|pattern|format)'? (is )?not|In context=/i,
  tools: /\btools?\b|function/i,
  response_format: /response_format|schema|grammar|structured/i,
}
export type Feature = keyof typeof FEATURES

const SCHEMA_LIMITS = new Set(['minLength', 'maxLength', 'minItems', 'maxItems', 'minimum', 'maximum', 'pattern'])

export interface ChatBody {
  body: OpenAI.ChatCompletionCreateParamsNonStreaming
  /** Those that it uses. */
  features: Feature[]
}

/** llama.cpp's error when it could make no grammar of a schema. The model's own words follow, and name no part. */
export const UNENFORCED = /Failed to parse input/

export function featureNamedIn(error: string, sent: readonly Feature[]): Feature | undefined {
  if (UNENFORCED.test(error))
    return sent.find((feature) => ['schemaLimits', 'tools', 'response_format'].includes(feature))
  return sent.find((feature) => FEATURES[feature].test(error))
}

export function chatBodyOf(
  { name: model, reasoningEffort }: ModelSettings,
  request: ModelRequest<unknown>,
  outputTokens: number,
  refused: ReadonlySet<Feature>,
): ChatBody {
  const tools = refused.has('tools') ? undefined : request.tools
  const applies: Partial<Record<Feature, boolean>> = {
    tools: !!tools,
    tool_choice: !!tools,
    response_format: !tools,
    schemaLimits: !!tools || !refused.has('response_format'),
  }
  const features = (Object.keys(FEATURES) as Feature[]).filter((one) => applies[one] !== false && !refused.has(one))
  const uses = (feature: Feature): boolean => features.includes(feature)
  const sent = (schema: object): Record<string, unknown> =>
    JSON.parse(JSON.stringify(schema), (key, value) =>
      !uses('schemaLimits') && SCHEMA_LIMITS.has(key) && typeof value !== 'object' ? undefined : value,
    )
  const body: ChatBody['body'] = {
    model,
    messages: messagesOf(request, !!tools),
    // Ollama knows only the older name, and OpenAI's reasoning models only the newer.
    [uses('max_tokens') ? 'max_tokens' : 'max_completion_tokens']: outputTokens,
    ...(uses('temperature') && { temperature: 0 }),
    ...(uses('reasoning_effort') && { reasoning_effort: reasoningEffort }),
    ...(uses('tool_choice') && { tool_choice: 'required' }),
    ...(tools && {
      tools: tools.map(({ name, description, input }) => ({
        type: 'function',
        function: { name, description, parameters: sent(jsonSchemaOf(input, 'input')) },
      })),
    }),
    ...(uses('response_format') && {
      response_format: {
        type: 'json_schema',
        // A strict schema has no optional fields, and tools do.
        json_schema: { name: request.agent, strict: !request.tools, schema: sent(replySchemaOf(request)) },
      },
    }),
  }
  return { body, features }
}
