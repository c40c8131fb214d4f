import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { KubernetesApi } from '../../connectors/kubernetes/api.js'
import { ClusterWatch } from '../../connectors/kubernetes/watch.js'
import { Config } from '../../schemas/config/config.js'
import { app, env, merged, object, parsed, type Raw } from './objects.js'

const eventually = (check: () => void) => vi.waitFor(check, { timeout: 50_000, interval: 20 })

/** An API server on loopback that serves one object to a page, and whose watches the test writes to. */
async function scriptedServer(lists: Record<string, Raw[] | number>) {
  const requests: string[] = []
  const watches = new Map<string, { version: string | null; response: ServerResponse }[]>()
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1')
    const plural = pathname.split('/').at(-1) ?? ''
    const items = lists[plural] ?? []
    requests.push(`${request.method} ${plural}`)
    if (typeof items === 'number') return void response.writeHead(items).end()
    if (searchParams.has('watch')) {
      watches.set(plural, [...(watches.get(plural) ?? []), { version: searchParams.get('resourceVersion'), response }])
      return response.flushHeaders()
    }
    const at = Number(searchParams.get('continue'))
    response.end(
      JSON.stringify({
        metadata: { resourceVersion: '1', continue: at + 1 < items.length ? `${at + 1}` : undefined },
        items: items.slice(at, at + 1),
      }),
    )
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const folder = mkdtempSync(join(tmpdir(), 'faultline-kubeconfig-'))
  const kubeconfig = join(folder, 'config')
  const cluster = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    'insecure-skip-tls-verify': true,
  }
  const contexts = [{ name: 'test', context: { cluster: 'test', user: 'me' } }]
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      'current-context': 'test',
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'me' }],
      contexts,
    }),
  )
  onTestFinished(() => {
    server.close().closeAllConnections()
    rmSync(folder, { recursive: true })
  })
  async function watchNumber(plural: string, count: number) {
    await eventually(() => expect(watches.get(plural)?.length).toBe(count))
    const { version, response } = watches.get(plural)?.at(-1) ?? expect.fail()
    const send = (type: string, value: object, resourceVersion: string) =>
      response.write(`${JSON.stringify({ type, object: merged(value, { metadata: { resourceVersion } }) })}\n`)
    return { version, send, cut: () => response.destroy() }
  }
  return { requests, watchNumber, config: Config.parse({ kubernetes: { kubeconfig } }) }
}

async function watching(lists: Record<string, Raw[] | number>, previous: Raw[] = []) {
  const server = await scriptedServer(lists)
  const { config } = server
  const warnings: string[] = []
  const options = {
    config,
    retryMs: 20,
    previous: previous.map(parsed),
    warn: (_: object, message: string) => warnings.push(message),
  }
  const watch = new ClusterWatch(await KubernetesApi.open(config.kubernetes), options)
  const stop = new AbortController()
  const done = watch.run(stop.signal)
  onTestFinished(() => {
    stop.abort()
    return done
  })
  await eventually(() => expect(watch.isCurrent).toBe(true))
  const seen = { names: new Set<string>(), changes: [] as string[] }
  function look() {
    const { changed, deleted, changes } = watch.take(false)
    for (const json of changed) seen.names.add(JSON.parse(json).metadata.name)
    for (const { name } of deleted) seen.names.delete(name)
    seen.changes.push(...changes.map(({ workload, kind, text }) => `${workload.name} ${kind}: ${text}`))
    return { names: [...seen.names].sort(), changes: seen.changes }
  }
  return { ...server, watch, warnings, look }
}

test('it resumes a lost watch where it was, and lists again after a 410', async () => {
  const lists = { services: [object('Service', 'a'), object('Service', 'b')] }
  const { watchNumber, look, warnings } = await watching(lists)
  expect(look().names).toEqual(['a', 'b'])
  const first = await watchNumber('services', 1)
  first.send('ADDED', object('Service', 'c'), '7')
  await eventually(() => expect(look().names).toEqual(['a', 'b', 'c']))
  first.cut()
  const second = await watchNumber('services', 2)
  expect(second.version).toBe('7')
  lists.services = [object('Service', 'b'), object('Service', 'd')]
  second.send('ERROR', { kind: 'Status', code: 410, message: 'too old resource version' }, '')
  await watchNumber('services', 3)
  expect([look().names, warnings]).toEqual([['b', 'd'], []])
})

test('it only reads, never asks for Secrets, and names a missing right once', async () => {
  const lists: Record<string, Raw[] | number> = { nodes: 403, httproutes: 404 }
  const { watch, requests, warnings, look } = await watching(lists)
  const kinds = watch.take(false).listed.map(({ kind }) => kind)
  expect(['Pod', 'Node', 'HTTPRoute'].map((kind) => kinds.includes(kind as never))).toEqual([true, false, false])
  await eventually(() => expect(requests.filter((request) => request === 'GET nodes').length).toBeGreaterThan(1))
  expect(warnings).toEqual(['no right to list nodes; going on without them'])
  expect(requests.filter((request) => !request.startsWith('GET ') || request.includes('secret'))).toEqual([])
  lists.nodes = [object('Node', 'worker-1')]
  await eventually(() => expect(look().names).toEqual(['worker-1']))
})

test('edits become changes of their workloads, with their differences and without their secrets', async () => {
  const revision = (number: number) => ({
    metadata: { annotations: { 'deployment.kubernetes.io/revision': `${number}` } },
  })
  const version = (image: string, password: string) =>
    app('cart', {
      container: { image, ...env({ DB_PASSWORD: password }), envFrom: [{ configMapRef: { name: 'flags' } }] },
    }) as [Raw, Raw]
  const [[one, firstSet], [two]] = [version('cart:1', 'hunter1'), version('cart:2', 'hunter2')]
  const flags = (size: number) =>
    object('ConfigMap', 'flags', { data: { 'app.ini': `[pool]\nsize=${size}\nidle=1\n` } })
  const { watchNumber, look } = await watching({
    deployments: [merged(one, revision(1))],
    replicasets: [merged(firstSet, revision(1))],
    configmaps: [flags(2)],
  })
  look()
  const deployments = await watchNumber('deployments', 1)
  deployments.send('MODIFIED', merged(two, revision(2)), '2')
  deployments.send('MODIFIED', merged(one, revision(2)), '3')
  await eventually(() => expect(look().changes.filter((change) => change.includes('image'))).toHaveLength(2))
  ;(await watchNumber('configmaps', 1)).send('MODIFIED', flags(3), '4')
  await eventually(() =>
    expect(look().changes.slice(-3)).toEqual([
      expect.stringMatching(
        /^cart deploy: rolled out: image cart:1 → cart:2, env DB_PASSWORD <secret> #\w{3} → <secret> #\w{3}$/,
      ),
      expect.stringMatching(/^cart rollback: rolled back: image cart:2 → cart:1/),
      'cart change: ConfigMap flags changed: app.ini “size=2” → “size=3”',
    ]),
  )
})

test('an edit made while it was not running is a change too', async () => {
  const [before, now] = ['cart:1', 'cart:2'].map((image) => app('cart', { container: { image } }).slice(0, 1))
  const { look } = await watching({ deployments: now ?? [] }, before)
  expect(look().changes).toEqual(['cart deploy: rolled out: image cart:1 → cart:2'])
})

test('a kubeconfig that is missing, broken or without the context is refused, and never quoted', async () => {
  const { kubernetes } = (await scriptedServer({})).config
  await expect(KubernetesApi.open({ ...kubernetes, context: 'prod' })).rejects.toThrow(
    'has no context "prod"; it has test',
  )
  await expect(KubernetesApi.open({ ...kubernetes, kubeconfig: `${kubernetes.kubeconfig}.not` })).rejects.toThrow(
    /cannot read the kubeconfig .*ENOENT/,
  )
  writeFileSync(kubernetes.kubeconfig ?? '', 'users:\n- user: { token: hunter2 }\n  - x')
  await expect(KubernetesApi.open(kubernetes)).rejects.toThrow(/^cannot read the kubeconfig (?!.*hunter2)/s)
})
