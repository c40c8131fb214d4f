import { z } from 'zod'
import {
  Condition,
  count,
  flag,
  Labels,
  list,
  NodeSelector,
  PodSpec,
  PodStatus,
  Port,
  protocol,
  Selector,
  text,
} from './cluster-pod.js'
import { isObject } from './json.js'

// The kinds of Kubernetes object that Faultline reads, with the fields that it keeps.

const texts = list(z.string())
const conditions = list(Condition)
const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).prefault({} as never)

const Metadata = z.object({
  name: z.string().min(1),
  namespace: text,
  uid: text,
  generation: z.number().optional(),
  creationTimestamp: text,
  deletionTimestamp: z.string().optional(),
  /** When anything but its status was last written. Faultline derives it from managedFields. */
  updatedAt: z.string().optional(),
  labels: Labels,
  // No other annotation is kept: last-applied-configuration, for one, repeats every value unredacted.
  annotations: section({
    'deployment.kubernetes.io/revision': z.coerce.string().optional(),
    'deployment.kubernetes.io/revision-history': z.coerce.string().optional(),
    'kubectl.kubernetes.io/restartedAt': z.string().optional(),
  }),
  finalizers: texts,
  ownerReferences: list(z.object({ kind: z.string(), name: z.string() })),
})

const object = <Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) =>
  z.object({ kind: z.literal(kind), metadata: Metadata, ...shape })

const Template = section({
  metadata: section({ labels: Labels, annotations: Metadata.shape.annotations }),
  spec: PodSpec.prefault({}),
})
export type Template = z.infer<typeof Template>

const controller = {
  spec: section({ replicas: z.number().default(1), paused: flag, suspend: flag, template: Template }),
  status: section({
    observedGeneration: z.number().optional(),
    replicas: count,
    readyReplicas: count,
    updatedReplicas: count,
    desiredNumberScheduled: count,
    numberReady: count,
    conditions,
  }),
}

const Peer = z.object({
  podSelector: Selector.optional(),
  namespaceSelector: Selector.optional(),
  ipBlock: z.object({ cidr: text, except: texts }).optional(),
})
export type Peer = z.infer<typeof Peer>
const policyPorts = list(z.object({ port: Port.optional(), endPort: z.number().optional(), protocol }))

const IngressBackend = section({
  service: z.object({ name: text, port: section({ number: z.number().optional(), name: text }) }).optional(),
})

const balancer = section({ loadBalancer: section({ ingress: list(z.object({ ip: text, hostname: text })) }) })

const Involved = z.object({ kind: text, name: text, namespace: text, uid: text, fieldPath: text })

export const ClusterObject = z.discriminatedUnion('kind', [
  object('Pod', { spec: PodSpec.prefault({}), status: PodStatus.prefault({}) }),
  object('Deployment', controller),
  object('ReplicaSet', controller),
  object('StatefulSet', controller),
  object('DaemonSet', controller),
  object('Job', controller),
  object('HorizontalPodAutoscaler', {
    spec: section({
      scaleTargetRef: section({ kind: text, name: text }),
      minReplicas: z.number().default(1),
      maxReplicas: count,
    }),
    status: section({ currentReplicas: count, conditions }),
  }),
  object('Node', {
    spec: section({ unschedulable: flag, taints: list(z.object({ key: text, value: text, effect: text })) }),
    status: section({ allocatable: Labels, conditions }),
  }),
  object('Namespace', {}),
  object('ServiceAccount', {}),
  // Only the name of a Secret in a file is kept, and the API server is never asked for one.
  object('Secret', {}),
  object('ConfigMap', { data: Labels }),
  object('ResourceQuota', { spec: section({ hard: Labels }), status: section({ used: Labels }) }),
  object('LimitRange', { spec: section({ limits: list(z.object({ type: text, min: Labels, max: Labels })) }) }),
  object('Service', {
    spec: section({
      type: z.string().default('ClusterIP'),
      clusterIP: text,
      externalName: text,
      internalTrafficPolicy: text,
      selector: Labels,
      ports: list(z.object({ name: text, port: z.number(), targetPort: Port.optional(), protocol, appProtocol: text })),
    }),
    status: balancer,
  }),
  object('Endpoints', { subsets: list(z.object({ addresses: list(z.object({ ip: text })) })) }),
  object('EndpointSlice', {
    ports: list(z.object({ name: text })),
    endpoints: list(z.object({ addresses: texts, conditions: section({ ready: z.boolean().default(true) }) })),
  }),
  object('NetworkPolicy', {
    spec: section({
      podSelector: Selector.prefault({}),
      policyTypes: list(z.string()),
      ingress: list(z.object({ from: list(Peer), ports: policyPorts })),
      egress: list(z.object({ to: list(Peer), ports: policyPorts })),
    }),
  }),
  object('Ingress', {
    spec: section({
      ingressClassName: text,
      defaultBackend: IngressBackend,
      rules: list(
        z.object({ host: text, http: section({ paths: list(z.object({ path: text, backend: IngressBackend })) }) }),
      ),
    }),
    status: balancer,
  }),
  object('IngressClass', {}),
  object('HTTPRoute', {
    status: section({ parents: list(z.object({ conditions })) }),
    spec: section({
      rules: list(
        z.object({
          matches: list(z.object({ path: section({ value: text }) })),
          backendRefs: list(
            z.object({ kind: z.string().default('Service'), name: text, namespace: text, port: z.number().optional() }),
          ),
        }),
      ),
    }),
  }),
  object('VirtualService', {
    spec: section({
      http: list(
        z.object({
          match: list(z.object({ uri: section({ prefix: text, exact: text }) })),
          route: list(
            z.object({
              destination: section({ host: text, subset: text, port: section({ number: z.number().optional() }) }),
            }),
          ),
          fault: section({
            abort: z.object({ httpStatus: count }).optional(),
            delay: z.object({ fixedDelay: text }).optional(),
          }),
        }),
      ),
    }),
  }),
  object('DestinationRule', { spec: section({ host: text, subsets: list(z.object({ name: text, labels: Labels })) }) }),
  object('PersistentVolumeClaim', {
    spec: section({
      storageClassName: z.string().optional(),
      volumeName: text,
      accessModes: texts,
      selector: Selector.optional(),
      resources: section({ requests: Labels }),
    }),
    status: section({ phase: text }),
  }),
  object('PersistentVolume', {
    spec: section({
      storageClassName: text,
      accessModes: texts,
      capacity: Labels,
      claimRef: z.object({ namespace: text, name: text }).optional(),
      nodeAffinity: section({ required: NodeSelector.optional() }),
    }),
    status: section({ phase: text }),
  }),
  object('StorageClass', { provisioner: text, volumeBindingMode: text }),
  object('Event', {
    type: text,
    reason: text,
    message: text,
    count: z.number().default(1),
    firstTimestamp: text,
    lastTimestamp: text,
    involvedObject: Involved,
  }),
])
export type ClusterObject = z.infer<typeof ClusterObject>
export type Kind = ClusterObject['kind']
export type ObjectOf<Name extends Kind> = Extract<ClusterObject, { kind: Name }>

export const Kind = z.enum(ClusterObject.options.map((option) => option.shape.kind.value))

export const keyOf = (kind: string, namespace: string, name: string): string => `${kind}/${namespace}/${name}`
export const objectKey = ({ kind, metadata }: ClusterObject): string => keyOf(kind, metadata.namespace, metadata.name)

/** The API writes null for some fields that are not set. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNulls)
  if (!isObject(value)) return value
  const kept: Record<string, unknown> = {}
  for (const key in value) {
    if (value[key] !== null && key !== 'fieldsV1' && key !== '__proto__') kept[key] = withoutNulls(value[key])
  }
  return kept
}

/** Gives an Event of events.k8s.io, or one that counts its repeats in `series`, the fields of the core API. */
function asCoreEvent(event: Record<string, unknown>, createdAt: unknown): Record<string, unknown> {
  const series = isObject(event.series) ? event.series : {}
  const firstTimestamp = event.firstTimestamp ?? event.deprecatedFirstTimestamp ?? event.eventTime ?? createdAt
  return {
    ...event,
    involvedObject: event.involvedObject ?? event.regarding,
    message: event.message ?? event.note,
    count: series.count ?? event.count ?? event.deprecatedCount,
    firstTimestamp,
    lastTimestamp: series.lastObservedTime ?? event.lastTimestamp ?? event.deprecatedLastTimestamp ?? firstTimestamp,
  }
}

/** Parses an object as the API server or kubectl gives it. */
export function parseClusterObject(raw: Record<string, unknown>): z.ZodSafeParseResult<ClusterObject> {
  const value = withoutNulls(raw) as Record<string, unknown>
  const metadata = isObject(value.metadata) ? value.metadata : {}
  const writes = Array.isArray(metadata.managedFields) ? metadata.managedFields.filter(isObject) : []
  metadata.updatedAt ??= writes
    .flatMap(({ subresource, time }) => (subresource !== 'status' && typeof time === 'string' ? [time] : []))
    .sort()
    .at(-1)
  return ClusterObject.safeParse(value.kind === 'Event' ? asCoreEvent(value, metadata.creationTimestamp) : value)
}
