import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { openStore } from '../../store/store.js'
import { faultline } from '../cli/faultline.js'
import { fullDiagnosis } from '../console/diagnosis.js'
import { crashing, NODES } from '../kubernetes/objects.js'
import { cart } from '../kubernetes/scenes.js'

const home = mkdtempSync(join(tmpdir(), 'faultline-mcp-'))
afterAll(() => rmSync(home, { recursive: true }))

async function connect(...paths: string[]) {
  const client = new Client({ name: 'test', version: '1' })
  const args = [resolve('dist/cli/main.js'), 'mcp', ...paths]
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: { FAULTLINE_HOME: home } }))
  onTestFinished(() => client.close())
  async function call(name: string, args: object = {}): Promise<string> {
    const { content } = await client.callTool({ name, arguments: { ...args } }, undefined, { timeout: 120_000 })
    return (content as { text: string }[])[0].text
  }
  return { client, call }
}

test("the SDK's client follows an incident in files from the list to a trace", async () => {
  const { client, call } = await connect(resolve('examples/sample/telemetry'))
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      'list_incidents',
      'get_incident',
      'get_series',
      'search_logs',
      'get_trace',
      'list_changes',
    ]),
  )
  const [incident] = (await call('list_incidents', { service: 'payments' })).split(' ')
  expect(await call('get_incident', { id: incident })).toMatch(/^cause: payments/m)
  const lines = await call('search_logs', { service: 'payments', text: 'typeerror', incident })
  const [, traceId] = /trace (\w+)/.exec(lines) ?? []
  expect(await call('get_trace', { traceId })).toMatch(
    /payments, errors, .* failed first in "POST \/charges".*TypeError/,
  )
  expect(await call('get_series', { service: 'catalog', role: 'cpu' })).toMatch(/catalog, cpu, up since 10:19/)
  // The store has only the first such line of each window.
  expect(await call('search_logs', { service: 'payments', text: 'order 89682' })).toContain(
    '"Charged order 89682 with token=<secret>"',
  )
}, 120_000)

test("a snapshot is served with its diagnosis and its pods' lines", async () => {
  const [objects, log] = [join(home, 'objects.json'), join(home, 'cart.log')]
  writeFileSync(objects, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...NODES, ...cart(crashing())] }))
  writeFileSync(log, 'starting\npanic: no licence for password=hunter2-hunter2\n')
  const { call } = await connect(objects, log)
  expect(await call('list_incidents')).toContain('cart')
  expect(await call('search_logs', { service: 'cart', text: 'licence' })).toContain('no licence for password=<secret>')
  expect(await call('search_logs', { service: 'cart', text: 'hunter2' })).toContain('No line matches')
  expect(await call('get_kubernetes_objects', { service: 'cart' })).toContain('CrashLoopBackOff')
})

test('with no path it serves the store of "run", and refuses a store or a path that is not there', async () => {
  expect(await faultline(home, 'mcp')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('there is no store at'),
  })
  expect(await faultline(home, 'mcp', 'nowhere')).toMatchObject({ code: 2, stdout: '' })
  const store = await openStore(join(home, 'faultline.db'))
  const diagnosis = fullDiagnosis()
  await store.diagnoses.put(diagnosis)
  await store.close()
  const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list_incidents' } }
  const options = { input: `${JSON.stringify(request)}\n`, env: { FAULTLINE_HOME: home } }
  // A request that is piped in is answered, although stdin has ended.
  expect(String(execFileSync(process.execPath, ['dist/cli/main.js', 'mcp'], options))).toContain(diagnosis.incidentId)
  const { call } = await connect()
  expect(await call('get_incident', { id: diagnosis.incidentId })).toContain(diagnosis.summary)
  expect(await call('search_logs', { incident: diagnosis.incidentId })).toContain('No telemetry is stored')
})
