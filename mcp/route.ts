import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import type { FastifyPluginAsync } from 'fastify'
import type { CallTool } from './calls.js'
import { createMcpServer } from './server.js'

/** MCP's streamable HTTP with no sessions, so that any replica can answer any request. */
export function mcpRoute(callTool: CallTool): FastifyPluginAsync {
  return async (routes) => {
    routes.post('/mcp', async (request, reply) => {
      const server = createMcpServer(callTool)
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true })
      await server.connect(transport)
      reply.hijack().raw.on('close', () => void server.close())
      await transport.handleRequest(request.raw, reply.raw, request.body)
    })
    // A client asks with GET for a stream of notifications, and takes this answer to mean that there is none.
    routes.get('/mcp', (_request, reply) => reply.code(405).header('allow', 'POST').send({ error: 'MCP takes POST' }))
  }
}
