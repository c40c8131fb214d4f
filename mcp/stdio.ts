import { once } from 'node:events'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import type { Served } from './scope.js'
import { backendOf, createMcpServer } from './server.js'

/**
 * Serves until the client closes stdin. `open` reads what is to be served, and holds it open while `serve` runs. The
 * handshake does not wait for that, since clients allow it only seconds.
 */
export async function serveStdio(open: (serve: (served: Served) => Promise<void>) => Promise<unknown>): Promise<void> {
  let provide: (served: Served) => void = () => {}
  const server = createMcpServer(backendOf(new Promise((resolve) => (provide = resolve))))
  const transport = new StdioServerTransport()
  const ended = once(process.stdin, 'end')
  await server.connect(transport)
  try {
    await open(async (served) => {
      provide(served)
      await ended
    })
  } finally {
    await server.close()
  }
}
