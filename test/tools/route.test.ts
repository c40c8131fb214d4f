import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { expect, onTestFinished, test } from 'vitest'
import { createConsole } from '../../console/server.js'
import { readTokens } from '../../console/tokens.js'
import { toolCaller } from '../../mcp/calls.js'
import { mcpRoute } from '../../mcp/route.js'
import { defaults } from '../analysis/simulation.js'
import { toolsOn, windowsWith } from './scenario.js'

const TOKENS = { FAULTLINE_READ_TOKEN: 'the-token-for-reading', FAULTLINE_SEND_TOKEN: 'the-token-for-sending' }

async function serve(variables: Record<string, string>) {
  const { store } = await toolsOn(windowsWith(['errors', 'billing']))
  const plugins = [mcpRoute(toolCaller({ store, config: defaults }))]
  const server = createConsole({ waitingFor: () => [], plugins, access: { tokens: readTokens(variables) } })
  onTestFinished(() => server.close())
  const url = new URL('/mcp', await server.listen({ host: '127.0.0.1', port: 0 }))
  return async (headers: Record<string, string> = {}) => {
    const client = new Client({ name: 'test', version: '1' })
    onTestFinished(() => client.close())
    await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }))
    return client
  }
}

test("the SDK's client calls the tools over HTTP with the read token, and with no other", async () => {
  const connect = await serve(TOKENS)
  await expect(connect()).rejects.toMatchObject({ code: 401 })
  await expect(connect({ authorization: `Bearer ${TOKENS.FAULTLINE_SEND_TOKEN}` })).rejects.toMatchObject({ code: 403 })

  const client = await connect({ authorization: `Bearer ${TOKENS.FAULTLINE_READ_TOKEN}` })
  const call = (name: string, args: object) => client.callTool({ name, arguments: { ...args } })
  expect(await call('search_logs', { service: 'billing', text: 'failed' })).toMatchObject({
    isError: false,
    content: [{ text: expect.stringMatching(/billing, error-log, up since 00:16/) }],
  })
  expect(await call('list_changes', { environment: 'staging' })).toMatchObject({
    isError: true,
    content: [{ text: 'Error: there is no environment "staging"; there are prod' }],
  })
})

test('with no token set, a page of another site cannot call the tools', async () => {
  const connect = await serve({})
  await expect(connect({ origin: 'https://elsewhere.example' })).rejects.toMatchObject({ code: 403 })
  expect((await (await connect()).listTools()).tools.every(({ annotations }) => annotations?.readOnlyHint)).toBe(true)
})
