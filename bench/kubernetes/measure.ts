import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { groupBy } from '../../analysis/collections.js'
import { RESOURCES } from '../../connectors/kubernetes/resources.js'
import { LOOPBACK } from '../../service/local/service.js'
import { type Bench, FAULTLINE, Program, rounded, until } from '../speed/program.js'
import type { Services } from '../speed/service.js'
import { FAULTY, fleet } from './fleet.js'

const CHANGES_PER_SECOND = 50
const WATCHED_MS = 40_000

/** Serves the fleet as an API server would, in pages, and keeps changing its pods. Gives a kubeconfig for it. */
async function serveFleet({ lifetime, folder }: Bench, items: ReturnType<typeof fleet>): Promise<string> {
  const byKind = groupBy(items, ({ kind }) => kind)
  const podWatches = new Set<ServerResponse>()
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', `http://${LOOPBACK}`)
    const kind = RESOURCES.find(({ plural }) => pathname.endsWith(`/${plural}`))?.kind
    if (!kind) return void response.end('started\n')
    if (searchParams.has('watch')) {
      if (kind === 'Pod') podWatches.add(response)
      return response.flushHeaders()
    }
    const all = byKind.get(kind) ?? []
    const start = Number(searchParams.get('continue'))
    const end = start + Number(searchParams.get('limit'))
    response.end(
      JSON.stringify({
        metadata: { resourceVersion: '1', continue: end < all.length ? `${end}` : '' },
        items: all.slice(start, end),
      }),
    )
  }).listen(0, LOOPBACK)
  await once(server, 'listening')
  const pods = byKind.get('Pod') ?? []
  let version = 1
  const churn = setInterval(() => {
    const pod = pods[++version % pods.length]
    const object = {
      ...pod,
      metadata: { ...pod?.metadata, resourceVersion: `${version}`, finalizers: [`bench/${version}`] },
    }
    for (const watch of podWatches) watch.write(`${JSON.stringify({ type: 'MODIFIED', object })}\n`)
  }, 1000 / CHANGES_PER_SECOND)
  lifetime.defer(() => {
    clearInterval(churn)
    server.close().closeAllConnections()
  })
  const cluster = {
    server: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    'insecure-skip-tls-verify': true,
  }
  const contexts = [{ name: 'bench', context: { cluster: 'bench', user: 'bench' } }]
  const path = join(folder, 'kubeconfig')
  writeFileSync(
    path,
    JSON.stringify({
      'current-context': 'bench',
      clusters: [{ name: 'bench', cluster }],
      users: [{ name: 'bench' }],
      contexts,
    }),
  )
  return path
}

async function diagnose(
  bench: Bench,
  args: string[],
  config: object,
): Promise<{ seconds: number; cpuSeconds: number }> {
  const program = new Program(bench, [...FAULTLINE, 'diagnose', ...args], config)
  let cpuSeconds = 0
  const polling = setInterval(() => {
    cpuSeconds = program.cpuSeconds || cpuSeconds
  }, 20)
  const { seconds } = await program.finish().finally(() => clearInterval(polling))
  if (!new RegExp(`^${FAULTY}\\b.*missing image`, 'm').test(program.output))
    throw new Error(`it missed the fault: ${program.output}`)
  return { seconds: rounded(seconds), cpuSeconds }
}

export async function measureSnapshot(bench: Bench): Promise<Record<string, number>> {
  const items = fleet()
  const path = join(bench.folder, 'cluster.json')
  // kubectl leaves managedFields out, and indents by four.
  writeFileSync(
    path,
    JSON.stringify(
      { apiVersion: 'v1', items, kind: 'List' },
      (key, value) => (key === 'managedFields' ? undefined : value),
      4,
    ),
  )
  const file = await diagnose(bench, [path], {})
  const api = await diagnose(bench, ['--kubernetes'], { kubernetes: { kubeconfig: await serveFleet(bench, items) } })
  return {
    snapshot5000PodsSeconds: file.seconds,
    snapshot5000PodsCpuSeconds: file.cpuSeconds,
    listed5000PodsSeconds: api.seconds,
    listed5000PodsCpuSeconds: api.cpuSeconds,
  }
}

export async function measureWatch(bench: Bench, { broker, temporal }: Services): Promise<Record<string, number>> {
  const config = {
    window: '10s',
    kafka: { brokers: [broker], lateness: '2s', idleTimeout: '2s' },
    temporal: { address: temporal },
    kubernetes: { kubeconfig: await serveFleet(bench, fleet()) },
  }
  const start = (roles: string): Program =>
    new Program(bench, [...FAULTLINE, 'run', '--port', '0', '--roles', roles], config)
  const watch = start('kubernetes')
  await until(bench, 'the first listing', () => watch.output.includes('watching the cluster'))
  const others = start('summarizer,sentinel,worker')
  await until(bench, 'a diagnosis', () => others.output.includes(FAULTY))
  await bench.lifetime.during(sleep(WATCHED_MS))
  return {
    watch5000PodsMegabytes: rounded(watch.peakMegabytes),
    analysis5000PodsMegabytes: rounded(others.peakMegabytes),
  }
}
