import type { z } from 'zod'
import type { Ask } from '../activities/model/ask.js'
import { jsonSchemaOf, messagesOf, promptTokensOf } from '../activities/model/request.js'
import { modelFor } from '../activities/model/settings.js'
import { terminalProgress } from '../io/progress.js'
import { jsonLine, plain } from '../io/terminal.js'
import type { Config } from '../schemas/config/config.js'

/** So that the prompts can be seen before a model is chosen, and no embeddings are asked for. */
export function withSomeModel(config: Config): Config {
  return { ...config, model: { ...config.model, name: config.model.name ?? 'your model', embeddings: undefined } }
}

const WORDS = '<what the model wrote>'

/** Takes the first suggested action, and then blames the first suspect, so that each kind of prompt can be shown. */
function standIn(user: string, reply: z.ZodType, hasTools: boolean): object {
  const [, tool, given = '{}'] = /^The procedures suggest:\n(\w+) (.*)/m.exec(user) ?? []
  if (tool && !/^Called /m.test(user)) return { calls: [{ tool, arguments: JSON.parse(given) }] }
  const [, name = '""', id, direction, baseline, observed, startedAt] =
    /^Suspect ("[^"]*").*\n(\S+) (\S+) (\S+) (\S+) (\S+)/m.exec(user) ?? []
  const evidence = id ? [{ id, direction, baseline: Number(baseline), observed: Number(observed) }] : []
  const claim = {
    reasoning: WORDS,
    component: JSON.parse(name),
    evidence,
    family: 'unknown',
    startedAt: startedAt ?? '',
  }
  if (hasTools) return { calls: [{ tool: 'answer', arguments: claim }] }
  const fields = Object.keys(jsonSchemaOf(reply).properties ?? {})
  return { ...Object.fromEntries(fields.map((expert) => [expert, { comment: WORDS, agrees: true }])), ...claim }
}

/** Prints each prompt, as a server without tool calling gets it, and sends nothing. */
export function showPrompts(config: Config, json = false): Ask {
  return async (request) => {
    const { agent, maxTokens, user, reply, tools } = request
    const [model = '', messages, tokens] = [modelFor(config, agent), messagesOf(request), promptTokensOf(request)]
    const heading = `=== ${agent}, to ${model}: about ${tokens} tokens, and at most ${maxTokens} in reply`
    const lines = [heading, ...messages.flatMap(({ role, content }) => [`--- ${role}`, ...content.split('\n')]), '']
    terminalProgress().clear()
    console.log(json ? jsonLine({ agent, model, maxTokens, messages }) : lines.map(plain).join('\n'))
    const usage = { model, inputTokens: tokens, outputTokens: 0, ms: 0 }
    if (agent === 'intent') return { problem: '', usage }
    return { reply: reply.parse(standIn(user, reply, tools !== undefined)), usage }
  }
}
