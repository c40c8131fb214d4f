import { afterEach, expect, it, vi } from 'vitest'
import { exportSpan } from '../console/exporter.js'
import { installation } from './installation.js'
import { describeWithCluster } from './services.js'

afterEach(() => vi.unstubAllEnvs())

describeWithCluster('run with FAULTLINE_TOKEN', () => {
  it('refuses to start with a weak one', async () => {
    vi.stubEnv('FAULTLINE_TOKEN', 'short')
    const { faultline } = await installation()
    const refusal = { code: 2, stderr: expect.stringContaining('FAULTLINE_TOKEN needs') }
    await expect(faultline('run', '--port', '0')).rejects.toMatchObject(refusal)
  })

  it('takes telemetry only with it, over HTTP and gRPC', async () => {
    const token = 'a-token-for-these-tests'
    vi.stubEnv('FAULTLINE_TOKEN', token)
    const { run, read, names } = await installation()
    const { url, logged } = await run('--host', '127.0.0.1', '--grpc-port', '0')
    const post = async (authorization: string) => {
      const headers = { authorization, 'content-type': 'application/json' }
      return (await fetch(`${url}/v1/logs`, { method: 'POST', headers, body: '{"resourceLogs":[]}' })).status
    }
    expect([await post(''), await post(`Bearer ${token}`)]).toEqual([401, 200])

    const grpc = { url: `http://${logged('taking OTLP over gRPC').address}` }
    await expect(exportSpan(grpc, 'Bearer another')).rejects.toBeDefined()
    await exportSpan(grpc, `Bearer ${token}`)
    expect((await read(names.otlp.traces)).map(({ value }) => value.includes('GET /cart'))).toEqual([true])
  })
})
