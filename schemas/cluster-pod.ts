import { z } from 'zod'

// The fields of a pod that Faultline reads. Parsing drops all others, and fills in Kubernetes's defaults.

export const text = z.string().default('')
export const count = z.number().default(0)
export const flag = z.boolean().default(false)
export const Labels = z.record(z.string(), z.coerce.string()).default({})
export type Labels = z.infer<typeof Labels>
export const Port = z.union([z.number(), z.string()])
export const protocol = z.string().default('TCP')

export function list<Item extends z.ZodType>(item: Item): z.ZodDefault<z.ZodArray<Item>> {
  return z.array(item).default([])
}

const texts = list(z.string())
const Requirement = z.object({ key: z.string(), operator: z.string(), values: texts })
export type Requirement = z.infer<typeof Requirement>

export const Selector = z.object({ matchLabels: Labels, matchExpressions: list(Requirement) })
export type Selector = z.infer<typeof Selector>

export const NodeSelector = z.object({
  nodeSelectorTerms: list(z.object({ matchExpressions: list(Requirement), matchFields: list(Requirement) })),
})
export type NodeSelector = z.infer<typeof NodeSelector>

export const Condition = z.object({
  type: z.string(),
  status: z.coerce.string(),
  reason: text,
  message: text,
  lastTransitionTime: z.string().optional(),
  lastHeartbeatTime: z.string().optional(),
  lastUpdateTime: z.string().optional(),
})
export type Condition = z.infer<typeof Condition>

const Probe = z.object({
  httpGet: z.object({ port: Port, path: z.string().default('/'), scheme: z.string().default('HTTP') }).optional(),
  tcpSocket: z.object({ port: Port }).optional(),
  grpc: z.object({ port: Port }).optional(),
  exec: z.object({ command: texts }).optional(),
  initialDelaySeconds: count,
  timeoutSeconds: z.number().default(1),
  periodSeconds: z.number().default(10),
  failureThreshold: z.number().default(3),
})
export type Probe = z.infer<typeof Probe>

const Reference = z.object({ name: text, key: z.string().optional(), optional: z.boolean().optional() }).optional()
const SecurityContext = z
  .object({
    runAsUser: z.number(),
    runAsGroup: z.number(),
    fsGroup: z.number(),
    runAsNonRoot: z.boolean(),
    readOnlyRootFilesystem: z.boolean(),
  })
  .partial()
  .optional()

const Container = z.object({
  name: z.string(),
  image: text,
  imagePullPolicy: z.string().optional(),
  /** "Always" makes an init container a sidecar. */
  restartPolicy: z.string().optional(),
  command: texts,
  args: texts,
  ports: list(z.object({ name: text, containerPort: z.number(), hostPort: z.number().optional(), protocol })),
  env: list(
    z.object({
      name: z.string(),
      value: z.coerce.string().optional(),
      valueFrom: z.object({ configMapKeyRef: Reference, secretKeyRef: Reference }).optional(),
    }),
  ),
  envFrom: list(z.object({ prefix: z.string().optional(), configMapRef: Reference, secretRef: Reference })),
  resources: z.object({ requests: Labels, limits: Labels }).prefault({}),
  volumeMounts: list(z.object({ name: z.string(), mountPath: text, readOnly: z.boolean().optional() })),
  livenessProbe: Probe.optional(),
  readinessProbe: Probe.optional(),
  startupProbe: Probe.optional(),
  securityContext: SecurityContext,
})
export type Container = z.infer<typeof Container>

const PodAffinity = z
  .object({
    requiredDuringSchedulingIgnoredDuringExecution: list(
      z.object({ labelSelector: Selector.optional(), topologyKey: text }),
    ),
  })
  .optional()

export const PodSpec = z.object({
  containers: list(Container),
  initContainers: list(Container),
  volumes: list(
    z.object({
      name: z.string(),
      configMap: Reference,
      secret: z.object({ secretName: text }).optional(),
      persistentVolumeClaim: z.object({ claimName: text }).optional(),
      hostPath: z.object({ path: text }).optional(),
    }),
  ),
  serviceAccountName: z.string().default('default'),
  imagePullSecrets: list(z.object({ name: text })),
  securityContext: SecurityContext,
  nodeName: text,
  schedulerName: z.string().default('default-scheduler'),
  schedulingGates: list(z.object({ name: text })),
  nodeSelector: Labels,
  affinity: z
    .object({
      nodeAffinity: z.object({ requiredDuringSchedulingIgnoredDuringExecution: NodeSelector.optional() }).optional(),
      podAffinity: PodAffinity,
      podAntiAffinity: PodAffinity,
    })
    .optional(),
  tolerations: list(z.object({ key: text, operator: z.string().default('Equal'), value: text, effect: text })),
  topologySpreadConstraints: list(z.object({ maxSkew: count, topologyKey: text, whenUnsatisfiable: text })),
  hostNetwork: flag,
  hostAliases: list(z.object({ ip: text, hostnames: texts })),
  dnsPolicy: z.string().default('ClusterFirst'),
  dnsConfig: z.object({ nameservers: texts, searches: texts }).optional(),
  readinessGates: list(z.object({ conditionType: text })),
})
export type PodSpec = z.infer<typeof PodSpec>

const ContainerState = z
  .object({
    waiting: z.object({ reason: text, message: text }).optional(),
    running: z.object({ startedAt: text }).optional(),
    terminated: z
      .object({ reason: text, message: text, exitCode: count, startedAt: text, finishedAt: text })
      .optional(),
  })
  .prefault({})

const ContainerStatus = z.object({
  name: z.string(),
  ready: flag,
  restartCount: count,
  state: ContainerState,
  lastState: ContainerState,
})
export type ContainerStatus = z.infer<typeof ContainerStatus>

export const PodStatus = z.object({
  phase: text,
  reason: text,
  message: text,
  podIP: text,
  startTime: text,
  conditions: list(Condition),
  containerStatuses: list(ContainerStatus),
  initContainerStatuses: list(ContainerStatus),
})
