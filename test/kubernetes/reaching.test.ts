import { describe, test } from 'vitest'
import { type Case, expectFault } from './expect-fault.js'
import { ago, app, crashing, env, event, merged, object } from './objects.js'
import { cart, gateway, ingress, mysql, policy, three, web } from './scenes.js'

const sharing = { metadata: { labels: { tier: 'back' } } }

const CASES: Record<string, Case[]> = {
  'reaching others': [
    [
      'cart service-selector',
      'selects app=kart',
      [...web(), ...cart({ service: { spec: { selector: { app: 'kart' } } } })],
    ],
    [
      'cart service-selector',
      'the pods of web',
      [...web(), ...cart({ service: { spec: { selector: { app: 'web' } } } })],
    ],
    ['cart service-port', 'targetPort 8081', cart({ service: { spec: { ports: [{ port: 80, targetPort: 8081 }] } } })],
    [
      'cart service-port',
      'protocol UDP',
      cart({ service: { spec: { ports: [{ port: 80, targetPort: 8080, protocol: 'UDP' }] } } }),
    ],
    [
      'cart service-port',
      'has only port 80',
      [...web('cart:8080'), ...cart({ service: { metadata: { managedFields: [{ time: ago(100) }] } } })],
    ],
    ['cart service-missing', 'has no Service', [...web(), ...cart({ service: false })]],
    ['web wrong-address', 'CART_ADDR=carts:80', [...web('carts:80'), ...cart()]],
    [
      'web wrong-address',
      'DB_HOST=db, but the Service db has only port 3306',
      [...web('', { ...crashing(), container: env({ DB_HOST: 'db', DB_PORT: '3307' }) }), ...mysql],
      { web: 'Communications link failure' },
    ],
    [
      'web dns-failure',
      'dnsPolicy Default',
      [...web('cart:80', { spec: { dnsPolicy: 'Default' } }), ...cart()],
      { web: 'getaddrinfo ENOTFOUND cart' },
    ],
    [
      'coredns dns-failure',
      'i/o timeout',
      three({}),
      Object.fromEntries(['cart', 'search', 'mail'].map((name) => [name, 'lookup db on 10.96.0.10:53: i/o timeout'])),
    ],
    [
      'cart network-policy',
      'web to reach cart on port 8080',
      [
        ...web(),
        ...cart(),
        policy({ podSelector: { matchLabels: { app: 'cart' } }, ingress: [{ ports: [{ port: 9090 }] }] }),
      ],
    ],
    [
      'web network-policy',
      'port 53',
      [
        ...web(),
        ...cart(),
        policy({
          podSelector: { matchLabels: { app: 'web' } },
          policyTypes: ['Egress'],
          egress: [{ ports: [{ port: 8080 }] }],
        }),
      ],
    ],
    ['cart wrong-address', 'Service carts, which does not exist', [...cart(), ingress('carts', 80)]],
    ['cart wrong-address', 'port 81 of cart', [...cart(), ingress('cart', 81)]],
    ['cart wrong-address', 'routes /api/cart to search', gateway('search')],
    [
      'cart fault-injection',
      'with 503',
      [
        ...cart(),
        object('VirtualService', 'cart', {
          spec: { http: [{ fault: { abort: { httpStatus: 503 } }, route: [{ destination: { host: 'cart' } }] }] },
        }),
      ],
    ],
    ['cart scaled-to-zero', 'still sets CART_ADDR', [...web(), ...cart({ replicas: 0 })]],
    [
      'cart credentials-rejected',
      'Access denied',
      [...cart(crashing()), ...mysql],
      { cart: "Access denied for user 'cart'@'10.0.0.9'" },
    ],
    [
      'db connections-exhausted',
      'Too many connections',
      [...three(crashing()), ...mysql],
      Object.fromEntries(['cart', 'search', 'mail'].map((name) => [name, 'SQLException: Too many connections'])),
    ],
    [
      'db oom-killed',
      'OOMKilled',
      [
        ...web('cart:80', crashing()),
        ...cart(crashing(), { container: env({ DB_URL: 'mysql://db:80/shop' }) }),
        ...app('db', crashing(137, 'OOMKilled')),
      ],
      { cart: 'connect ECONNREFUSED <ip>:80' },
    ],
  ],
  'endpoints and ways in': [
    [
      'cart service-selector',
      'also matches the pods of mail; they serve port 25, not 8080',
      [
        ...cart({ pod: sharing, service: false }),
        object('Service', 'cart', { spec: { selector: { tier: 'back' }, ports: [{ port: 80, targetPort: 8080 }] } }),
        ...app('mail', { pod: sharing, container: { ports: [{ containerPort: 25 }] }, service: false }),
      ],
    ],
    [
      'cart service-traffic-policy',
      'no ready pod on worker-2',
      [
        ...web('cart:80', { pod: { spec: { nodeName: 'worker-2' } } }),
        ...cart({ service: { spec: { internalTrafficPolicy: 'Local' } } }),
      ],
    ],
    [
      'basket wrong-address',
      'shop has no Service kart',
      [
        ...web('basket:80'),
        object('Service', 'basket', { spec: { type: 'ExternalName', externalName: 'kart.shop.svc.cluster.local' } }),
      ],
    ],
    ['coredns scaled-to-zero', 'replicas 0', app('coredns', { replicas: 0, namespace: 'kube-system' })],
    [
      'cart node-selector',
      'matches its nodeSelector disk=ssd',
      [
        ...web(),
        ...cart().slice(-1),
        object('DaemonSet', 'cart', {
          spec: { template: { metadata: { labels: { app: 'cart' } }, spec: { nodeSelector: { disk: 'ssd' } } } },
        }),
      ],
    ],
    [
      'web mesh-denied',
      'RBAC: access denied',
      [...web(), ...cart()],
      { web: 'GET http://cart:80/ gave 403 RBAC: access denied' },
    ],
    [
      'cart load-balancer-failed',
      'TooManyLoadBalancers',
      [
        ...cart({ service: { spec: { type: 'LoadBalancer' } } }),
        event('Service/cart', 'SyncLoadBalancerFailed', 'TooManyLoadBalancers'),
      ],
    ],
    [
      'cart route-rejected',
      'ingressClassName ngnix, which does not exist; there is nginx',
      [
        ...cart(),
        merged(ingress('cart', 80), { spec: { ingressClassName: 'ngnix' } }),
        object('IngressClass', 'nginx'),
      ],
    ],
    [
      'cart route-rejected',
      'NotAllowedByListeners',
      [
        ...cart(),
        object('HTTPRoute', 'front', {
          spec: { rules: [{ backendRefs: [{ name: 'cart', port: 80 }] }] },
          status: {
            parents: [{ conditions: [{ type: 'Accepted', status: 'False', reason: 'NotAllowedByListeners' }] }],
          },
        }),
      ],
    ],
  ],
}

describe.each(Object.entries(CASES))('%s', (_, cases) => {
  test.each(cases)('%s: %s', expectFault)
})
