import { once } from 'node:events'
import { createServer } from 'node:http2'
import { status } from '@grpc/grpc-js'
import { expect, it, onTestFinished } from 'vitest'
import { lazyConnection } from '../../service/temporal/client.js'

it('rejects a call that is being retried when its connection closes, and throws nothing from the timer', async () => {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  const address = `127.0.0.1:${server.address().port}`
  const connection = lazyConnection({ address, namespace: 'default', taskQueue: 'unused', workflowIdPrefix: '' })
  const call = connection.workflowService.getSystemInfo({})
  const unavailable = { 'content-type': 'application/grpc', 'grpc-status': status.UNAVAILABLE }

  const [first] = await once(server, 'stream')
  first.respond(unavailable, { endStream: true })
  const [retry] = await once(server, 'stream')
  await connection.close()
  retry.respond(unavailable, { endStream: true })
  await expect(call).rejects.toMatchObject({ code: status.CANCELLED, details: 'Channel has been shut down' })
})
