import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { Config } from '../../schemas/config/config.js'

export interface Call {
  agent: string
  system: string
  user: string
  /** Whether it may call tools, by tool calling or in JSON. */
  hasTools: boolean
  body: Record<string, unknown> & { model: string }
  key?: string
  atMs: number
}

/** Where tools are offered, a list is calls of them, and any other `reply` is the call of "answer". */
export type Scripted =
  | { reply: unknown }
  | { text: string; finishReason?: string; message?: object; usage?: object }
  | { status: number; message?: string; headers?: Record<string, string> }
  | 'hang'

export type Script = (call: Call, earlier: Call[]) => Scripted | Promise<Scripted>

interface Body {
  model: string
  messages: { content: string }[]
  response_format?: { json_schema: { name: string } }
}

const ROLES = { 'Anomaly Sentinel': 'onset', 'Failure Diagnoser': 'diagnoser', 'Root Detective': 'detective' }

function written({ hasTools, body }: Call, reply: unknown) {
  const calls = Array.isArray(reply) ? reply : [{ tool: 'answer', arguments: reply }]
  if (!body.tools) return { text: JSON.stringify(hasTools ? { calls } : reply) }
  const asked = calls.map((one) => ({ function: { name: one.tool, arguments: JSON.stringify(one.arguments) } }))
  return { text: JSON.stringify(calls), finishReason: 'tool_calls', message: { content: null, tool_calls: asked } }
}

function completion(call: Call, answer) {
  const {
    text,
    finishReason = 'stop',
    message,
    usage,
  } = 'reply' in answer ? { ...answer, ...written(call, answer.reply) } : answer
  const tokens = (said: string) => Math.ceil(said.length / 4)
  const prompt = call.system + call.user + (call.body.tools ? JSON.stringify(call.body.tools) : '')
  return {
    choices: [{ index: 0, message: { role: 'assistant', content: text, ...message }, finish_reason: finishReason }],
    usage: { prompt_tokens: tokens(prompt), completion_tokens: tokens(text), ...usage },
  }
}

/** An OpenAI-compatible server on loopback that answers as the script says, until the test ends. */
export async function scriptedServer(script: Script) {
  const calls: Call[] = []
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as Body & Call['body']
    const [system = '', user = ''] = body.messages.map((message) => message.content)
    const agent = ROLES[/^You are the (\w+ \w+)/m.exec(user)?.[1]] ?? body.response_format?.json_schema.name ?? ''
    const hasTools = 'tools' in body || system.includes('\nTools:')
    const call = { agent, system, user, hasTools, body, key: request.headers.authorization, atMs: Date.now() }
    const earlier = [...calls]
    calls.push(call)
    const answer = await script(call, earlier)
    if (answer === 'hang') return
    const failed = 'status' in answer
    response.writeHead(failed ? answer.status : 200, {
      'content-type': 'application/json',
      ...(failed && answer.headers),
    })
    response.end(JSON.stringify(failed ? { error: { message: answer.message ?? 'no' } } : completion(call, answer)))
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  const close = () => {
    server.close()
    server.closeAllConnections()
  }
  onTestFinished(close)
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  // The developer's own settings would override the configuration, and send a test's prompts to a real server.
  for (const name of ['FAULTLINE_MODEL', 'OPENAI_BASE_URL', 'OPENAI_API_KEY']) delete process.env[name]
  /** A configuration that names this server, with any other `model` settings. */
  const config = (model: object = {}) => Config.parse({ model: { name: 'scripted', baseUrl, ...model } })
  return { baseUrl, calls, config, close }
}
