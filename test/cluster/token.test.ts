import { afterEach, expect, it, vi } from 'vitest'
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

  it('takes telemetry only with it', async () => {
    const token = 'a-token-for-these-tests'
    vi.stubEnv('FAULTLINE_TOKEN', token)
    const { url } = await (await installation()).run('--host', '127.0.0.1')
    const post = async (authorization: string) => {
      const headers = { authorization, 'content-type': 'application/json' }
      return (await fetch(`${url}/v1/logs`, { method: 'POST', headers, body: '{"resourceLogs":[]}' })).status
    }
    expect([await post(''), await post(`Bearer ${token}`)]).toEqual([401, 200])
  })
})
