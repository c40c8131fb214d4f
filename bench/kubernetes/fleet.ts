// A made-up cluster of 5,000 pods in 500 Deployments, with objects of the size that an API server gives.

type Item = { apiVersion: string; kind: string; metadata: Record<string, unknown> } & Record<string, unknown>

const NAMESPACES = 25
const WORKLOADS = 20
const REPLICAS = 10
const NODES = 100
const REVISIONS = 5
/** The one that is broken. */
export const FAULTY = 'service-7-3'

const hourAgo = new Date(Date.now() - 3_600_000).toISOString()
const now = new Date().toISOString()
const conditions = (...types: string[]): object[] =>
  types.map((type) => ({ type, status: 'True', lastProbeTime: null, lastTransitionTime: hourAgo }))

function item(apiVersion: string, kind: string, metadata: Record<string, unknown>, rest: object): Item {
  const fieldsV1 = Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`f:field-${index}`, { '.': {} }]))
  const managedFields = [{ manager: 'bench', operation: 'Update', time: hourAgo, fieldsType: 'FieldsV1', fieldsV1 }]
  return {
    apiVersion,
    kind,
    metadata: {
      creationTimestamp: hourAgo,
      resourceVersion: '1',
      uid: `${kind}-${metadata.name}`,
      managedFields,
      ...metadata,
    },
    ...rest,
  }
}

function podSpec(group: number, index: number, revision: number): { containers: { name: string; image: string }[] } {
  const probe = { httpGet: { path: '/health', port: 8080, scheme: 'HTTP' }, periodSeconds: 10, timeoutSeconds: 1 }
  const env = [
    ...[1, 2, 3].map((step) => ({
      name: `PEER_${step}_ADDR`,
      value: `service-${group}-${(index + step) % WORKLOADS}:80`,
    })),
    ...Array.from({ length: 12 }, (_, each) => ({ name: `SETTING_${each}`, value: `value-${group}-${index}-${each}` })),
  ]
  const resources = { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '512Mi' } }
  const common = {
    resources,
    livenessProbe: probe,
    readinessProbe: probe,
    volumeMounts: [{ name: 'settings', mountPath: '/etc/settings' }],
  }
  const containers = [
    {
      name: 'main',
      image: `registry.example/service-${group}-${index}:${revision}`,
      ports: [{ containerPort: 8080 }],
      env,
      ...common,
    },
    { name: 'proxy', image: 'registry.example/proxy:1', args: ['proxy', '--log-level=warning'], ...common },
  ]
  return Object.assign(
    { containers },
    { volumes: [{ name: 'settings', configMap: { name: `service-${group}-${index}` } }] },
  )
}

function workload(group: number, index: number): Item[] {
  const [name, namespace] = [`service-${group}-${index}`, `team-${group}`]
  const labels = { app: name, team: namespace }
  const owned = (kind: string, owner: string) => ({
    namespace,
    labels,
    ownerReferences: [{ kind, name: owner, controller: true }],
  })
  const controller = (revision: number, replicas: number) => ({
    spec: { replicas, template: { metadata: { labels }, spec: podSpec(group, index, revision) } },
    status: { replicas, readyReplicas: replicas, observedGeneration: 1 },
  })
  const pods = Array.from({ length: REPLICAS }, (_, replica) => {
    const spec = podSpec(group, index, REVISIONS)
    const state =
      name === FAULTY
        ? { waiting: { reason: 'ErrImagePull', message: 'manifest unknown' } }
        : { running: { startedAt: hourAgo } }
    const containerStatuses = spec.containers.map((each) => ({
      name: each.name,
      image: each.image,
      imageID: `sha256:${'0'.repeat(64)}`,
      ready: name !== FAULTY,
      state,
    }))
    const status = {
      phase: 'Running',
      podIP: `10.${group}.${index}.${replica}`,
      containerStatuses,
      conditions: conditions('Initialized', 'PodScheduled', ...(name === FAULTY ? [] : ['Ready'])),
    }
    const nodeName = `node-${((group * WORKLOADS + index) * REPLICAS + replica) % NODES}`
    return item(
      'v1',
      'Pod',
      { name: `${name}-${REVISIONS}-${replica}`, ...owned('ReplicaSet', `${name}-${REVISIONS}`) },
      { spec: { ...spec, nodeName }, status },
    )
  })
  const events = pods.slice(0, 4).map(({ metadata }) => ({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${metadata.name}.1`, namespace },
    ...{
      type: 'Normal',
      reason: 'Pulled',
      message: 'Container image is already present on machine',
      lastTimestamp: now,
    },
    involvedObject: { kind: 'Pod', name: metadata.name, namespace },
  }))
  const sets = Array.from({ length: REVISIONS }, (_, each) => {
    const metadata = {
      name: `${name}-${each + 1}`,
      ...owned('Deployment', name),
      annotations: { 'deployment.kubernetes.io/revision': `${each + 1}` },
    }
    const creationTimestamp = new Date(Date.now() - (REVISIONS - each) * 86_400_000).toISOString()
    return item(
      'apps/v1',
      'ReplicaSet',
      { ...metadata, creationTimestamp },
      controller(each + 1, each + 1 === REVISIONS ? REPLICAS : 0),
    )
  })
  return [
    item('apps/v1', 'Deployment', { name, namespace, labels, generation: 1 }, controller(REVISIONS, REPLICAS)),
    item(
      'v1',
      'Service',
      { name, namespace },
      {
        spec: {
          selector: { app: name },
          clusterIP: `10.96.${group}.${index}`,
          ports: [{ port: 80, targetPort: 8080 }],
        },
      },
    ),
    item('v1', 'ConfigMap', { name, namespace }, { data: { 'settings.yaml': 'feature:\n  size: 10\n'.repeat(50) } }),
    ...sets,
    ...pods,
    ...events,
  ]
}

export function fleet(): Item[] {
  const nodes = Array.from({ length: NODES }, (_, index) =>
    item(
      'v1',
      'Node',
      { name: `node-${index}` },
      { status: { allocatable: { cpu: '16', memory: '64Gi' }, conditions: conditions('Ready') } },
    ),
  )
  const workloads = Array.from({ length: NAMESPACES * WORKLOADS }, (_, index) =>
    workload(Math.floor(index / WORKLOADS), index % WORKLOADS),
  )
  return [...nodes, ...workloads.flat()]
}
