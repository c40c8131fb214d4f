// A real etcd, API server, scheduler and controller manager on loopback. No container runs: `kubelet` writes the statuses.
import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { generateKeyPairSync, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { request } from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { vi } from 'vitest'
import { freePort, LOOPBACK } from '../../service/local/service.js'

export const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'kubectl', 'helm']

export async function startControlPlane() {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-kubernetes-'))
  const path = (name: string) => join(folder, name)
  const [etcd, peer, server] = [
    `http://${LOOPBACK}:${await freePort()}`,
    `http://${LOOPBACK}:${await freePort()}`,
    new URL(`https://${LOOPBACK}:${await freePort()}`),
  ]
  const adminToken = randomUUID()
  const children: ChildProcess[] = []
  let isRunning = true

  function start(program: string, flags: Record<string, string | number | boolean>): void {
    const log = openSync(path(`${program}.log`), 'a')
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`)
    children.push(spawn(program, args, { stdio: ['ignore', log, log] }))
  }

  function kubeconfig(name: string, token: string): string {
    const config = {
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server: server.origin, 'certificate-authority': path('apiserver.crt') } }],
      users: [{ name, user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: name } }],
    }
    writeFileSync(path(name), JSON.stringify(config))
    return path(name)
  }

  // biome-ignore lint/suspicious/noExplicitAny: whatever the API server answers
  async function api(method: string, resource: string, body?: object): Promise<any> {
    const headers = {
      authorization: `Bearer ${adminToken}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    }
    const sent = request(new URL(resource, server), { method, headers, ca: readFileSync(path('apiserver.crt')) })
    const [response] = await once(sent.end(body && JSON.stringify(body)), 'response')
    const answer = await json(response)
    if (response.statusCode >= 300) throw new Error(`${method} ${resource}: ${JSON.stringify(answer)}`)
    return answer
  }

  async function kubelet(): Promise<void> {
    let started = 0
    for (; isRunning; await sleep(300)) {
      const { items = [] } = await api('GET', '/api/v1/pods').catch(() => ({}))
      for (const { metadata, spec, status } of items) {
        const pod = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`
        if (metadata.deletionTimestamp) await api('DELETE', `${pod}?gracePeriodSeconds=0`).catch(() => {})
        if (metadata.deletionTimestamp || !spec.nodeName || status.phase === 'Running') continue
        const now = new Date().toISOString()
        const running = {
          phase: 'Running',
          podIP: `10.244.0.${++started}`,
          conditions: ['PodScheduled', 'ContainersReady', 'Ready'].map((type) => ({
            type,
            status: 'True',
            lastTransitionTime: now,
          })),
          containerStatuses: spec.containers.map(({ name, image }: Record<string, string>) => ({
            name,
            image,
            ready: true,
            state: { running: { startedAt: now } },
          })),
        }
        await api('PATCH', `${pod}/status`, { status: running }).catch(() => {})
      }
    }
  }

  async function stop(): Promise<void> {
    isRunning = false
    const running = children.filter(({ exitCode, signalCode }) => exitCode === null && signalCode === null)
    await Promise.all(running.map((child) => child.kill('SIGKILL') && once(child, 'exit')))
    rmSync(folder, { recursive: true, maxRetries: 5 })
  }

  const admin = kubeconfig('admin', adminToken)
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
  writeFileSync(path('key.pem'), privateKey.export({ type: 'pkcs1', format: 'pem' }))
  writeFileSync(path('tokens.csv'), `${adminToken},admin,admin,system:masters\n`)
  start('etcd', {
    'data-dir': path('etcd'),
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
    'unsafe-no-fsync': true,
  })
  start('kube-apiserver', {
    'etcd-servers': etcd,
    'bind-address': LOOPBACK,
    'advertise-address': LOOPBACK,
    'secure-port': server.port,
    'endpoint-reconciler-type': 'none',
    'cert-dir': folder,
    'service-account-key-file': path('key.pem'),
    'service-account-signing-key-file': path('key.pem'),
    'service-account-issuer': server.origin,
    'token-auth-file': path('tokens.csv'),
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': '10.96.0.0/24',
    'disable-admission-plugins': 'TaintNodesByCondition',
  })
  try {
    await vi.waitFor(() => api('GET', '/api/v1/namespaces/default'), { timeout: 150_000, interval: 500 })
    const client = { kubeconfig: admin, 'leader-elect': false, 'secure-port': 0 }
    start('kube-scheduler', client)
    start('kube-controller-manager', {
      ...client,
      controllers: 'deployment,replicaset,resourcequota,serviceaccount,endpointslice',
    })
    // The node has no address, so the API server has no kubelet to call.
    const room = { cpu: '16', memory: '64Gi', pods: '100' }
    const status = { capacity: room, allocatable: room, conditions: [{ type: 'Ready', status: 'True' }] }
    await api('POST', '/api/v1/nodes', { metadata: { name: 'worker-1', labels: { pool: 'general' } }, status })
  } catch (error) {
    const log = readFileSync(path('kube-apiserver.log'), 'utf8').slice(-2000)
    await stop()
    throw new Error(`the control plane did not start: ${log}`, { cause: error })
  }
  void kubelet()

  const env = { ...process.env, KUBECONFIG: admin, HOME: folder, KUBECACHEDIR: path('cache') }
  return {
    api,
    stop,
    /** Runs kubectl or helm as the administrator. */
    run: (program: string, ...args: string[]) => promisify(execFile)(program, args, { env, maxBuffer: 2 ** 26 }),
    async kubeconfigOf(namespace: string, account: string): Promise<string> {
      const { status } = await api('POST', `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`, {
        spec: {},
      })
      return kubeconfig(`${namespace}-${account}`, status.token)
    },
  }
}
