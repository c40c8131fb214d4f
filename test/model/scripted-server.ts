import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { Config } from '../../schemas/config/config.js'

export interface Call {
  /** From the name of the reply's schema. */
  agent: string
  system: string
  user: string
  body: Record<string, unknown> & { model: string }
  atMs: number
}

export type Scripted =
  | { reply: unknown }
  | { text: string; finishReason?: string }
  | { status: number; message?: string; headers?: Record<string, string> }
  | 'hang'

export type Script = (call: Call, earlier: Call[]) => Scripted | Promise<Scripted>

interface Body {
  model: string
  messages: { content: string }[]
  response_format?: { json_schema: { name: string } }
}

function completion(call: Call, answer: { reply: unknown } | { text: string; finishReason?: string }) {
  const { text, finishReason = 'stop' } = 'reply' in answer ? { text: JSON.stringify(answer.reply) } : answer
  const tokens = (said: string) => Math.ceil(said.length / 4)
  return {
    choices: [{ index: 0, message: { role: 'assistant', content: text }, finish_reason: finishReason }],
    usage: { prompt_tokens: tokens(call.system + call.user), completion_tokens: tokens(text) },
  }
}

/** An OpenAI-compatible server on loopback that answers as the script says, until the test ends. */
export async function scriptedServer(script: Script) {
  const calls: Call[] = []
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as Body & Call['body']
    const [system = '', user = ''] = body.messages.map((message) => message.content)
    const call = { agent: body.response_format?.json_schema.name ?? '', system, user, body, atMs: Date.now() }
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
