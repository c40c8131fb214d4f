import { describe, test } from 'vitest'
import { type Case, expectFault } from './expect-fault.js'
import { ago, app, crashing, event, merged, node, object, pending, waiting } from './objects.js'
import {
  CART_POD,
  cart,
  claim,
  claiming,
  condition,
  creating,
  job,
  nearDb,
  OVER_QUOTA,
  pinned,
  probed,
  quota,
  refused,
  required,
  SELECTOR,
  tainted,
  three,
  unready,
  volume,
  web,
} from './scenes.js'

const reconfigured = [
  ...cart(crashing(), { spec: { volumes: [{ name: 'settings', configMap: { name: 'settings' } }] } }),
  object('ConfigMap', 'settings', { metadata: { managedFields: [{ time: ago(120) }] } }),
]

const CASES: Record<string, Case[]> = {
  admission: [
    [
      'shop quota-exceeded',
      'limits requests.memory to 4Gi',
      [
        quota({ 'requests.memory': '4Gi' }, { 'requests.memory': '3584Mi' }),
        ...refused(OVER_QUOTA),
        ...refused(OVER_QUOTA, 'search'),
      ],
    ],
    [
      'shop quota-exceeded',
      'limits pods to 1',
      [quota({ pods: '1' }, { pods: '1' }), ...cart({ replicas: 3, pods: 1 })],
    ],
    [
      'shop quota-exceeded',
      'limits services to 1',
      [quota({ services: '1' }, { services: '1' }), ...web(), ...cart({ service: false })],
    ],
    [
      'cart missing-service-account',
      'serviceAccountName buyer',
      refused('error looking up service account shop/buyer: serviceaccount "buyer" not found'),
    ],
    ['cart limit-range', 'maximum cpu', refused('maximum cpu usage per Container is 1, but limit is 2')],
    [
      'cart pod-security',
      'privileged',
      refused(
        'violates PodSecurity "baseline:latest": privileged (container "main" must not set securityContext.privileged=true)',
      ),
    ],
    [
      'cart admission-denied',
      'owner label',
      refused('admission webhook "validate.example" denied the request: no owner label'),
    ],
    [
      'policy webhook-unavailable',
      'no endpoints',
      [
        ...refused(
          'failed calling webhook "check.example": Post "https://policy.shop.svc:443/validate": no endpoints available for service "policy"',
        ),
        ...app('policy', { replicas: 0 }),
      ],
    ],
  ],
  scheduling: [
    [
      'cart insufficient-memory',
      'memory=64Gi for each pod, and the largest node has 8Gi',
      cart(pending('2 Insufficient cpu, 2 Insufficient memory'), {
        container: { resources: { requests: { cpu: '1', memory: '64Gi' } } },
      }),
    ],
    [
      'cart insufficient-cpu',
      'cpu=3',
      three(merged(pending('2 Insufficient cpu'), { container: { resources: { requests: { cpu: '3' } } } })),
    ],
    ['cart node-selector', 'disk=ssd', cart(pending(SELECTOR), { spec: { nodeSelector: { disk: 'ssd' } } })],
    [
      'cart node-affinity',
      'hostname NotIn (worker-1, worker-2)',
      cart(pending(SELECTOR), {
        spec: {
          affinity: {
            nodeAffinity: required({
              nodeSelectorTerms: [
                {
                  matchExpressions: [
                    { key: 'kubernetes.io/hostname', operator: 'NotIn', values: ['worker-1', 'worker-2'] },
                  ],
                },
              ],
            }),
          },
        },
      }),
    ],
    [
      'cart node-cordoned',
      'worker-2 is cordoned',
      [...cart(pending(SELECTOR), pinned), node('worker-2', { spec: { unschedulable: true } })],
    ],
    [
      'worker-2 node-cordoned',
      'worker-2 is cordoned',
      [...three(merged(pending(SELECTOR), pinned)), node('worker-2', { spec: { unschedulable: true } })],
    ],
    [
      'cart untolerated-taint',
      'dedicated=gpu:NoSchedule',
      [...cart(pending('2 node(s) had untolerated taint {dedicated: gpu}')), tainted('worker-1'), tainted('worker-2')],
    ],
    [
      'cart pod-anti-affinity',
      'app=db',
      cart(pending("1 node(s) were unschedulable, 2 node(s) didn't match pod anti-affinity rules"), {
        spec: { affinity: { podAntiAffinity: nearDb } },
      }),
    ],
    [
      'cart pod-affinity',
      'app=db',
      cart(pending("2 node(s) didn't match pod affinity rules"), { spec: { affinity: { podAffinity: nearDb } } }),
    ],
    [
      'cart topology-spread',
      'maxSkew 1 over zone',
      cart(pending("2 node(s) didn't match pod topology spread constraints"), {
        spec: { topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone' }] },
      }),
    ],
    [
      'cart host-port-conflict',
      'hostPort 80',
      cart(pending("2 node(s) didn't have free ports for the requested pod ports"), {
        container: { ports: [{ containerPort: 8080, hostPort: 80 }] },
      }),
    ],
    ['cart unschedulable', 'schedulerName volcano', cart(pending(), { spec: { schedulerName: 'volcano' } })],
  ],
  volumes: [
    [
      'cart volume-unbound',
      'holds 1Gi, less than the 5Gi',
      [...claiming, claim({ resources: { requests: { storage: '5Gi' } } }), volume],
    ],
    [
      'cart volume-unbound',
      'offers ReadWriteOnce, not ReadWriteMany',
      [...claiming, claim({ accessModes: ['ReadWriteMany'] }), volume],
    ],
    [
      'cart volume-unbound',
      'StorageClass fast, which does not exist',
      [...claiming, claim({ storageClassName: 'fast' }), object('StorageClass', 'slow')],
    ],
    [
      'cart volume-mount-failed',
      'Multi-Attach',
      creating('FailedAttachVolume', 'Multi-Attach error for volume "disk" Volume is already used by pod(s) cart-0'),
    ],
    [
      'cart permission-denied',
      'permission denied',
      creating('FailedMount', 'MountVolume.SetUp failed for volume "data" : mkdir /mnt/data: permission denied'),
    ],
    [
      'cart permission-denied',
      'runAsUser=1000',
      cart(crashing(), { spec: { securityContext: { runAsUser: 1000 } } }),
      { cart: "Can't open the append-only dir: Permission denied" },
    ],
  ],
  'start-up': [
    [
      'cart image-not-found',
      'registry.example/cart:1',
      cart(
        waiting(
          'ErrImagePull',
          'failed to resolve reference "registry.example/cart:1": registry.example/cart:1: not found',
        ),
      ),
    ],
    ['cart image-not-found', 'Never', cart(waiting('ErrImageNeverPull'))],
    [
      'cart image-pull-denied',
      'no imagePullSecrets',
      cart(waiting('ImagePullBackOff', 'failed to authorize: failed to fetch anonymous token: 401 Unauthorized')),
    ],
    [
      'cart registry-unreachable',
      'no such host',
      three(waiting('ErrImagePull', 'dial tcp: lookup registry.example: no such host')),
    ],
    ['cart missing-secret', 'the Secret db', cart(waiting('CreateContainerConfigError', 'secret "db" not found'))],
    [
      'cart missing-config',
      'the key url of the ConfigMap links',
      cart(waiting('CreateContainerConfigError', "couldn't find key url in ConfigMap shop/links")),
    ],
    [
      'cart missing-config',
      'the ConfigMap links',
      creating('FailedMount', 'MountVolume.SetUp failed for volume "links" : configmap "links" not found'),
    ],
    [
      'cart bad-command',
      '/srve',
      cart(waiting('RunContainerError', 'exec: "/srve": stat /srve: no such file or directory'), {
        container: { command: ['/srve'] },
      }),
    ],
    [
      'cart oom-killed',
      'to 1Mi',
      [
        ...cart(waiting('ContainerCreating'), { container: { resources: { limits: { memory: '1Mi' } } } }),
        event(CART_POD, 'FailedCreatePodSandBox', 'container init was OOM-killed (memory limit too low?)'),
      ],
    ],
    [
      'cart init-container',
      'until nc -z queue',
      cart(waiting('PodInitializing'), {
        spec: { initContainers: [{ name: 'wait', command: ['until nc -z queue 5672'] }] },
        pod: { status: { initContainerStatuses: [{ name: 'wait', state: { running: { startedAt: ago(290) } } }] } },
      }),
    ],
  ],
  'probes and crashes': [
    [
      'cart wrong-platform',
      'registry.example/cart:1',
      cart(crashing(255)),
      { cart: 'exec /app/cart: exec format error' },
    ],
    [
      'cart invalid-config',
      'ConfigMap shop/settings was changed 2 min ago',
      reconfigured,
      { cart: 'nginx: [emerg] unknown directive "lisen"' },
    ],
    ['cart crash-loop', 'ConfigMap shop/settings was changed 2 min ago', reconfigured],
    ['cart invalid-config', '--prot', cart(crashing(2)), { cart: 'Error: unknown flag: --prot' }],
    ['cart files-exhausted', 'accept4', cart(), { cart: 'http: Accept error: accept4: too many open files' }],
    [
      'cart readiness-probe',
      'port 9090, but the container declares port 8080',
      probed('readiness', { tcpSocket: { port: 9090 } }, unready),
    ],
    [
      'cart readiness-probe',
      'does not serve that request',
      [
        ...probed('readiness', { httpGet: { port: 8080, path: '/helth' } }, unready),
        event(CART_POD, 'Unhealthy', 'Readiness probe failed: HTTP probe failed with statuscode: 404'),
      ],
    ],
    [
      'cart liveness-probe',
      'only 1 s to start',
      [
        ...probed('liveness', { grpc: { port: 8080 }, periodSeconds: 1, failureThreshold: 1 }, crashing(137)),
        event(CART_POD, 'Unhealthy', 'Liveness probe failed: timeout'),
      ],
    ],
    [
      'cart startup-probe',
      'failureThreshold 3',
      [
        ...probed('startup', { tcpSocket: { port: 8080 } }, crashing(2)),
        event(CART_POD, 'Killing', 'Container main failed startup probe, will be restarted'),
      ],
    ],
    [
      'cart oom-killed',
      'to 128Mi',
      cart(crashing(137, 'OOMKilled'), { container: { resources: { limits: { memory: '128Mi' } } } }),
    ],
    ['cart crash-loop', 'panic: nil map', cart(crashing(2)), { cart: 'panic: nil map' }],
    [
      'cart port-conflict',
      'main and proxy on one port',
      cart(crashing(), {
        spec: { containers: ['main', 'proxy'].map((name) => ({ name, ports: [{ containerPort: 8080 }] })) },
      }),
    ],
    [
      'cart rbac-denied',
      'cannot list',
      cart(crashing()),
      { cart: 'pods is forbidden: User "system:serviceaccount:shop:default" cannot list resource "pods"' },
    ],
    [
      'cart evicted',
      'exceeds the limit',
      cart({
        pod: {
          status: {
            phase: 'Failed',
            reason: 'Evicted',
            message: 'Usage of EmptyDir volume "tmp" exceeds the limit "1Gi".',
          },
        },
      }),
    ],
    ['backup job-failed', 'BackoffLimitExceeded', [job('Complete', 7200), job('Failed', 600)]],
  ],
  'nodes and the control plane': [
    [
      'worker-1 node-disk-pressure',
      'ReadonlyFilesystem=True',
      [node('worker-1', condition('ReadonlyFilesystem', 'True')), ...cart()],
    ],
    [
      'worker-1 node-not-ready',
      'stopped posting',
      [...three(crashing()), node('worker-1', condition('Ready', 'Unknown', 'Kubelet stopped posting node status.'))],
    ],
    [
      'worker-1 node-disk-pressure',
      'DiskPressure=True',
      [
        ...cart({
          pod: {
            status: { phase: 'Failed', reason: 'Evicted', message: 'The node was low on resource: ephemeral-storage.' },
          },
        }),
        node('worker-1', condition('DiskPressure', 'True')),
      ],
    ],
    [
      'worker-1 node-runtime',
      'containerd.sock',
      creating(
        'FailedCreatePodSandBox',
        'transport: Error while dialing: dial unix /run/containerd/containerd.sock: connect: no such file or directory',
      ),
    ],
    [
      'worker-1 node-networking',
      'failed to setup network',
      creating(
        'FailedCreatePodSandBox',
        'failed to setup network for sandbox "1f": plugin type="flannel" failed (add)',
      ),
    ],
    [
      'worker-1 node-networking',
      '3 of the 3 failing pods',
      [...three(crashing()), ...app('web', { pod: { spec: { nodeName: 'worker-2' } } })],
    ],
    ['control scheduler-down', 'no scheduler has looked at it', three(pending())],
    [
      'control controller-manager-down',
      'generation 2',
      cart({ deployment: { metadata: { generation: 2, managedFields: [{ time: ago(120) }] } } }),
    ],
  ],
}

describe.each(Object.entries(CASES))('%s', (_, cases) => {
  test.each(cases)('%s: %s', expectFault)
})
