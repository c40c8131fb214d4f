// Parts of clusters that several tests use.
import { type App, ago, app, env, event, merged, node, object, pending, podOf, waiting } from './objects.js'

export const cart = (...options: App[]) => app('cart', options.reduce(merged, {}))
export const web = (address = 'cart:80', options: App = {}) =>
  app('web', merged({ container: env({ CART_ADDR: address }) }, options))
export const three = (options: App) => ['cart', 'search', 'mail'].flatMap((name) => app(name, options))
export const CART_POD = `Pod/${podOf('cart')}`
export const refused = (message: string, name = 'cart') => [
  ...app(name, { pods: 0 }),
  event(`ReplicaSet/${name}-7d9f8b6c5d`, 'FailedCreate', `Error creating: pods "x" is forbidden: ${message}`),
]
export const quota = (hard: object, used: object) =>
  object('ResourceQuota', 'small', { spec: { hard }, status: { used } })
export const OVER_QUOTA =
  'exceeded quota: small, requested: requests.memory=1Gi, used: requests.memory=3584Mi, limited: requests.memory=4Gi'
export const condition = (type: string, status: string, message = '') => ({
  status: { conditions: [{ type, status, message, lastTransitionTime: ago(200) }] },
})
export const tainted = (name: string) =>
  node(name, { spec: { taints: [{ key: 'dedicated', value: 'gpu', effect: 'NoSchedule' }] } })
export const pinned = { spec: { nodeSelector: { 'kubernetes.io/hostname': 'worker-2' } } }
export const required = (rule: unknown) => ({ requiredDuringSchedulingIgnoredDuringExecution: rule })
export const nearDb = required([
  { labelSelector: { matchLabels: { app: 'db' } }, topologyKey: 'kubernetes.io/hostname' },
])
export const SELECTOR = "2 node(s) didn't match Pod's node affinity/selector, 1 node(s) were unschedulable"
export const claiming = cart(pending('pod has unbound immediate PersistentVolumeClaims'), {
  spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
})
export const claim = (spec: object) => object('PersistentVolumeClaim', 'data', { spec, status: { phase: 'Pending' } })
export const volume = object('PersistentVolume', 'disk', {
  spec: { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'] },
  status: { phase: 'Available' },
})
export const creating = (reason: string, message: string) => [
  ...cart(waiting('ContainerCreating')),
  event(CART_POD, reason, message),
]
export const probed = (kind: string, probe: object, ...options: App[]) =>
  cart({ container: { [`${kind}Probe`]: probe } }, ...options)
export const unready = { status: { ready: false } }
export const mysql = app('db', {
  container: { image: 'mysql:8', ports: [{ containerPort: 3306 }] },
  service: { spec: { ports: [{ port: 3306 }] } },
})
export const policy = (spec: object) =>
  object('NetworkPolicy', 'lock', { metadata: { creationTimestamp: ago(200) }, spec })
export const ingress = (name: string, number: number) =>
  object('Ingress', 'front', {
    metadata: { creationTimestamp: ago(200) },
    spec: { rules: [{ http: { paths: [{ path: '/cart', backend: { service: { name, port: { number } } } }] } }] },
  })
export const gateway = (cartsTarget: string) => [
  ...app('gateway', { spec: { volumes: [{ name: 'routes', configMap: { name: 'routes' } }] } }),
  object('ConfigMap', 'routes', {
    metadata: { creationTimestamp: ago(200) },
    data: {
      'nginx.conf': `location /api/cart { proxy_pass http://${cartsTarget}; }\nlocation /api/search { proxy_pass http://search; }`,
    },
  }),
  ...cart(),
  ...app('search'),
]
export const job = (type: string, secondsAgo: number) =>
  object('Job', `backup-${secondsAgo}`, {
    metadata: { creationTimestamp: ago(secondsAgo + 60), ownerReferences: [{ kind: 'CronJob', name: 'backup' }] },
    status: {
      conditions: [{ type, status: 'True', reason: 'BackoffLimitExceeded', lastTransitionTime: ago(secondsAgo) }],
    },
  })
