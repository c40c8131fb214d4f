import { expect, test } from 'vitest'
import { quantity } from '../../analysis/kubernetes/quantity.js'
import {
  ago,
  app,
  crashing,
  env,
  event,
  merged,
  node,
  object,
  pending,
  podOf,
  type Raw,
  reportOn,
  stateOf,
  waiting,
} from './objects.js'
import {
  CART_POD,
  cart,
  condition,
  gateway,
  ingress,
  job,
  mysql,
  OVER_QUOTA,
  policy,
  probed,
  quota,
  refused,
  SELECTOR,
  web,
} from './scenes.js'

const young = { pod: { metadata: { creationTimestamp: ago(20) } } }
const recovered = {
  restartCount: 3,
  lastState: { terminated: { exitCode: 1, startedAt: ago(298), finishedAt: ago(296) } },
}

test.each<[string, Raw[], Record<string, string>?]>([
  ['a healthy cluster with a cordoned control plane', [...web(), ...cart()]],
  [
    'warnings that have passed',
    [
      ...cart({ status: recovered }),
      ...refused(OVER_QUOTA).slice(-1),
      event(CART_POD, 'FailedScheduling', SELECTOR),
      event(CART_POD, 'Unhealthy', 'Readiness probe failed: refused', { lastTimestamp: ago(280) }),
    ],
  ],
  [
    'a rollout in progress',
    [...cart({ replicas: 2 }, waiting('ContainerCreating'), young), ...cart({ replicas: 2, pods: 1 })],
  ],
  [
    'a slow start beside a ready pod',
    [
      ...probed(
        'readiness',
        { tcpSocket: { port: 8080 } },
        { replicas: 2, status: { ready: false, state: { running: { startedAt: ago(60) } } } },
      ),
      ...cart({ replicas: 2, pods: 1 }),
    ],
  ],
  [
    'a pod that waits for a new node',
    [...cart(pending('2 Insufficient cpu'), young), event(CART_POD, 'TriggeredScaleUp', 'pod triggered scale-up')],
  ],
  [
    'a quota that has been raised',
    [
      quota({ 'requests.memory': '8Gi' }, { 'requests.memory': '3584Mi' }),
      ...cart({ replicas: 2, pods: 1 }),
      ...refused(OVER_QUOTA).slice(-1),
    ],
  ],
  ['a Job that has succeeded since it failed', [job('Failed', 7200), job('Complete', 600)]],
  ['no replicas and no callers', cart({ replicas: 0 })],
  [
    'a drained node that has been shut down',
    [node('worker-2', merged(condition('Ready', 'Unknown'), { spec: { unschedulable: true } }))],
  ],
  ['an optional address that nothing uses', [...web('assistant:80')]],
  ['an address outside the cluster', [...web('https://cart.example.com')]],
  [
    'an undeclared metrics port',
    cart({ service: { spec: { ports: [{ port: 80, targetPort: 8080 }, { port: 9100 }] } } }),
  ],
  [
    'a policy that allows the call',
    [
      ...web(),
      ...cart(),
      policy({
        podSelector: { matchLabels: { app: 'cart' } },
        ingress: [{ from: [{ podSelector: { matchLabels: { app: 'web' } } }] }],
      }),
    ],
  ],
  ['a LoadBalancer that nothing provisions', cart({ service: { spec: { type: 'LoadBalancer' } } })],
  [
    'a LoadBalancer that got its address after a failure',
    [
      ...cart({
        service: { spec: { type: 'LoadBalancer' }, status: { loadBalancer: { ingress: [{ ip: '203.0.113.7' }] } } },
      }),
      event('Service/cart', 'SyncLoadBalancerFailed', 'timeout'),
    ],
  ],
  [
    "local traffic to a pod on the caller's node",
    [...web(), ...cart({ service: { spec: { internalTrafficPolicy: 'Local' } } })],
  ],
  ['a DaemonSet for nodes that the cluster does not have', [object('DaemonSet', 'gpu-plugin')]],
  ['routes that are right', [...gateway('cart'), ingress('cart', 80)]],
  ["a database's log of refused clients", mysql, { db: "Access denied for user 'root'@'localhost'" }],
])('%s gives no fault', (_, objects, logs) => {
  expect(reportOn(stateOf(objects, logs)).faults).toEqual([])
})

test('a kind that a snapshot lacks is unknown, not missing', () => {
  expect(reportOn(stateOf([...web('cart:80', { service: false }), ...cart({ service: false })])).faults).toEqual([])
})

test('what only the logs suggest is a guess, and names the deepest callee', () => {
  const objects = [...web(), ...cart({ container: env({ DB_ADDR: 'db:3306' }) }), ...mysql]
  const { faults } = reportOn(
    stateOf(objects, { web: 'Read timed out: cart:80', cart: 'dial tcp <ip>:3306: connection refused' }),
  )
  expect(faults.map(({ component, reason }) => [component, reason])).toEqual([['db', 'not-answering']])
  expect(faults[0]?.confidence).toBeLessThan(0.6)
})

test('separate faults stay apart, in any order of the objects, and each lists whom it affects', () => {
  const state = stateOf([...web(), ...cart(waiting('InvalidImageName')), ...app('mail', crashing())])
  const report = reportOn(state)
  expect(report.faults).toMatchObject([
    { component: 'cart', severity: 'critical', affected: [{ name: 'web' }] },
    { component: 'mail', affected: [] },
  ])
  expect(reportOn({ ...state, objects: state.objects.toReversed() })).toEqual(report)
})

test('the report gives each pod its workload and team, and each Service its workload', () => {
  const objects = [
    ...cart({ pod: { status: { podIP: '10.1.0.7' } } }),
    object('Namespace', 'shop', { metadata: { labels: { team: 'retail' } } }),
  ]
  expect(reportOn(stateOf(objects))).toMatchObject({
    pods: [{ name: podOf('cart'), workload: 'cart', node: 'worker-1', ip: '10.1.0.7', team: 'retail' }],
    services: [{ name: 'cart', namespace: 'shop', workload: 'cart' }],
  })
})

test('quantities', () => {
  expect(['250m', '2', '1.5Gi', '1k', '1e3', '1E'].map((text) => quantity(text))).toEqual([
    0.25,
    2,
    1.5 * 2 ** 30,
    1000,
    1000,
    1e18,
  ])
})
