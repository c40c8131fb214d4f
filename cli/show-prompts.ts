import type { z } from 'zod'
import { type Ask, modelFor } from '../activities/model/ask.js'
import { jsonSchemaOf, messagesOf, promptTokensOf } from '../activities/model/request.js'
import { terminalProgress } from '../io/progress.js'
import { jsonLine, plain } from '../io/terminal.js'
import type { Config } from '../schemas/config/config.js'
import { Expert } from '../schemas/team.js'

/** So that the prompts can be seen before a model is chosen, and no embeddings are asked for. */
export function withSomeModel(config: Config): Config {
  return { ...config, model: { ...config.model, name: config.model.name ?? 'your model', embeddings: undefined } }
}

/** Takes the first of every choice, so that the prompts which quote an expert's reply can be shown too. */
function standIn(schema: unknown): unknown {
  const { enum: choices, properties, items, type } = schema as z.core.JSONSchema.JSONSchema
  if (choices) return choices[0]
  if (items) return [standIn(items)]
  if (properties) return Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, standIn(field)]))
  return type === 'boolean' ? true : '<what the model wrote>'
}

/** Prints each prompt, and sends nothing. */
export function showPrompts(config: Config, json = false): Ask {
  return async (request) => {
    const { agent, maxTokens } = request
    const [model = '', messages, tokens] = [modelFor(config, agent), messagesOf(request), promptTokensOf(request)]
    const heading = `=== ${agent}, to ${model}: about ${tokens} tokens, and at most ${maxTokens} in reply`
    const lines = [heading, ...messages.flatMap(({ role, content }) => [`--- ${role}`, ...content.split('\n')]), '']
    terminalProgress().clear()
    console.log(json ? jsonLine({ agent, model, maxTokens, messages }) : lines.map(plain).join('\n'))
    const usage = { model, inputTokens: tokens, outputTokens: 0, ms: 0 }
    // With no reply and nothing wrong, a role does its turn by rule, and the next one's prompt is shown too.
    if (!Expert.safeParse(agent).success) return { problem: '', usage }
    return { reply: request.reply.parse(standIn(jsonSchemaOf(request.reply))), usage }
  }
}
