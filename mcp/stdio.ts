import { once } from 'node:events'
import { setImmediate } from 'node:timers/promises'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { type CallTool, toolCaller } from './calls.js'
import type { Served } from './scope.js'
import { createMcpServer } from './server.js'

/**
 * Serves until stdin ends and every call is answered. `open` reads what is to be served, and holds it open while `serve`
 * runs. The handshake does not wait for that, since clients allow it only seconds.
 */
export async function serveStdio(open: (serve: (served: Served) => Promise<void>) => Promise<unknown>): Promise<void> {
  let provide: (callTool: CallTool) => void = () => {}
  const ready = new Promise<CallTool>((resolve) => (provide = resolve))
  const pending = new Set<Promise<unknown>>()
  const server = createMcpServer((name, args) => {
    const answer = ready.then((callTool) => callTool(name, args)).finally(() => pending.delete(answer))
    pending.add(answer)
    return answer
  })
  const ended = once(process.stdin, 'end')
  await server.connect(new StdioServerTransport())
  try {
    await open(async (served) => {
      provide(toolCaller(served))
      await ended
      // The SDK takes some turns to hand over the last request, and to write the last answer.
      await setImmediate()
      await Promise.allSettled(pending)
      await setImmediate()
    })
  } finally {
    await server.close()
  }
}
