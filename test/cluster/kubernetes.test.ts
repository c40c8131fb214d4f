import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { openStore } from '../../store/store.js'
import { PROGRAMS, startControlPlane } from '../kubernetes/control-plane.js'
import { CHART, hasPrograms } from '../kubernetes/programs.js'
import { eventually, installation } from './installation.js'
import { kafkaAddress, temporalAddress } from './services.js'

const PASSWORD = 'correct-horse-battery'
const deployment = (namespace: string, name = '') => `/apis/apps/v1/namespaces/${namespace}/deployments/${name}`
const causesOf = (diagnoses: Diagnosis[]) =>
  diagnoses.map(({ causes: [first] }) => `${first?.component} ${first?.reason}`).sort()

describe.skipIf(!kafkaAddress || !temporalAddress || !hasPrograms(...PROGRAMS))('on a real control plane', () => {
  let plane: Awaited<ReturnType<typeof startControlPlane>>

  async function deploy(namespace: string, name: string): Promise<void> {
    const labels = { app: name, team: 'checkout' }
    const container = {
      name,
      image: `${name}:1`,
      ports: [{ containerPort: 8080 }],
      env: [{ name: 'DB_PASSWORD', value: PASSWORD }],
    }
    const template = { metadata: { labels }, spec: { containers: [container] } }
    await plane.api('POST', deployment(namespace), {
      metadata: { name },
      spec: { selector: { matchLabels: labels }, template },
    })
    await plane.api('POST', `/api/v1/namespaces/${namespace}/services`, {
      metadata: { name },
      spec: { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] },
    })
  }

  const ready = (namespace: string, name: string, count = 1) =>
    eventually(async () =>
      expect((await plane.api('GET', deployment(namespace, name))).status.readyReplicas).toBe(count),
    )

  async function configured(kubeconfig: string) {
    const faultline = await installation({ partitions: 1, lateness: '1s', idleTimeout: '500ms' })
    const file = join(faultline.home, 'config.yaml')
    const kubernetes = { enabled: true, kubeconfig, settle: '4s' }
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), kubernetes }))
    return faultline
  }

  beforeAll(async () => {
    plane = await startControlPlane()
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' }
    await plane.api('POST', '/api/v1/namespaces', { metadata: { name: 'faultline', labels } })
    for (const name of ['shop', 'batch']) await plane.api('POST', '/api/v1/namespaces', { metadata: { name } })
    await plane.run('helm', 'install', 'faultline', CHART, '-n', 'faultline')
    await Promise.all([deploy('shop', 'cart'), deploy('shop', 'search'), deploy('batch', 'reports')])
    await Promise.all([ready('shop', 'cart'), ready('shop', 'search'), ready('batch', 'reports')])
  })
  afterAll(() => plane?.stop())

  test("the chart's pods pass the restricted Pod Security level, and its account cannot read Secrets", async () => {
    for (const role of ['summarizer', 'sentinel', 'worker', 'enricher', 'console', 'kubernetes'])
      await ready('faultline', `faultline-${role}`)
    const may = async (verb: string, resource: string) => {
      const spec = { user: 'system:serviceaccount:faultline:faultline', resourceAttributes: { verb, resource } }
      return (await plane.api('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).status.allowed
    }
    expect([await may('watch', 'pods'), await may('list', 'secrets'), await may('patch', 'pods')]).toEqual([
      true,
      false,
      false,
    ])
  })

  test('each fault is one incident, across a restart, and resolves when it is mended', async () => {
    const { run, faultline, home, names, read } = await configured(await plane.kubeconfigOf('faultline', 'faultline'))
    let service = await run('--window', '2s')
    await eventually(() => expect(service.logged('watching the cluster')).toBeDefined())

    const quota = '/api/v1/namespaces/batch/resourcequotas'
    await plane.api('POST', quota, { metadata: { name: 'small' }, spec: { hard: { pods: '2' } } })
    await eventually(async () => expect((await plane.api('GET', `${quota}/small`)).status.used).toEqual({ pods: '1' }))
    const selecting = (app: string) =>
      plane.api('PATCH', '/api/v1/namespaces/shop/services/cart', { spec: { selector: { app } } })
    const placing = (nodeSelector: object | null) =>
      plane.api('PATCH', deployment('shop', 'search'), { spec: { template: { spec: { nodeSelector } } } })
    await Promise.all([
      plane.api('PATCH', deployment('batch', 'reports'), { spec: { replicas: 10 } }),
      selecting('kart'),
      placing({ pool: 'gpu' }),
    ])
    const expected = ['batch quota-exceeded', 'cart service-selector', 'search node-selector']
    await eventually(async () => expect(causesOf(await service.incidents())).toEqual(expected))
    await eventually(async () => expect(JSON.stringify(await service.incidents())).toContain('nodeSelector set to'))

    const now = await faultline('diagnose', '--kubernetes', '--namespace', 'batch', '--json')
    expect(causesOf([JSON.parse(now.stdout)])).toEqual(['batch quota-exceeded'])
    expect(now.stderr).toContain('no right to get pods/log')
    for (const format of ['json', 'yaml']) {
      const folder = join(home, format)
      mkdirSync(folder)
      const { stdout } = await plane.run('kubectl', 'get', 'all,nodes,events', '-n', 'shop', '-o', format)
      writeFileSync(join(folder, `shop.${format}`), stdout)
      const { causes } = JSON.parse((await faultline('diagnose', folder, '--json')).stdout) as Diagnosis
      expect(
        causes
          .slice(0, 2)
          .map(({ reason }) => reason)
          .sort(),
      ).toEqual(['node-selector', 'service-selector'])
    }

    await service.stop('SIGTERM')
    service = await run('--window', '2s')
    await Promise.all([
      plane.api('PATCH', deployment('batch', 'reports'), { spec: { replicas: 2 } }),
      selecting('cart'),
      placing(null),
    ])
    await eventually(async () =>
      expect((await service.incidents()).filter(({ resolvedAt }) => !resolvedAt)).toEqual([]),
    )
    expect(causesOf(await service.incidents())).toEqual(expected)

    const store = await openStore(join(home, 'faultline.db'))
    const [cart] = await store.cluster
      .find('default', { kind: 'Deployment', namespace: 'shop', name: 'cart' })
      .finally(store.close)
    expect(JSON.stringify(cart)).toContain('{"name":"DB_PASSWORD","value":"<secret>')
    expect((await read(names.topics.summaries)).some(({ value }) => value.includes(PASSWORD))).toBe(false)
  }, 300_000)

  test('without a right, it says which and goes on', async () => {
    const rbac = '/apis/rbac.authorization.k8s.io/v1/namespaces/shop'
    const rules = [{ apiGroups: ['', 'apps'], resources: ['pods', 'deployments', 'services'], verbs: ['list'] }]
    await plane.api('POST', `${rbac}/roles`, { metadata: { name: 'few' }, rules })
    const subjects = [{ kind: 'ServiceAccount', name: 'default', namespace: 'shop' }]
    await plane.api('POST', `${rbac}/rolebindings`, {
      metadata: { name: 'few' },
      roleRef: { kind: 'Role', name: 'few' },
      subjects,
    })
    await plane.api('PATCH', '/api/v1/namespaces/shop/services/search', {
      spec: { ports: [{ port: 80, targetPort: 9090 }] },
    })
    const { faultline } = await configured(await plane.kubeconfigOf('shop', 'default'))
    const { stdout, stderr } = await faultline('diagnose', '--kubernetes', '-n', 'shop', '--json')
    expect(stderr).toMatch(/no right to list configmaps in shop, .*nodes, .*; going on without them/)
    expect(JSON.parse(stdout).causes).toContainEqual(
      expect.objectContaining({ service: 'search', reason: 'service-port' }),
    )
  })
})
