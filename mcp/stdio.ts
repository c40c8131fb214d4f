import { once } from 'node:events'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { type CallTool, toolCaller } from './calls.js'
import type { Served } from './scope.js'
import { createMcpServer } from './server.js'

/**
 * Serves until the client closes stdin. `open` reads what is to be served, and holds it open while `serve` runs. The
 * handshake does not wait for that, since clients allow it only seconds.
 */
export async function serveStdio(open: (serve: (served: Served) => Promise<void>) => Promise<unknown>): Promise<void> {
  let provide: (callTool: CallTool) => void = () => {}
  const ready = new Promise<CallTool>((resolve) => (provide = resolve))
  const server = createMcpServer(async (name, args) => (await ready)(name, args))
  const transport = new StdioServerTransport()
  const ended = once(process.stdin, 'end')
  await server.connect(transport)
  try {
    await open(async (served) => {
      provide(toolCaller(served))
      await ended
    })
  } finally {
    await server.close()
  }
}
