import { best, sumOf } from '../collections.js'
import { addressesOf, calleesOf, variablesOf } from './addresses.js'
import type { Cluster } from './cluster.js'
import { editedConfig } from './config-maps.js'
import { checkDnsSettings } from './dns.js'
import { type Fact, fact, kubectl, ofWorkload, type PodFinding, spellList } from './finding.js'
import { type Complaint, type ComplaintKind, complaintsOf, logFact } from './logs.js'
import { containersOf, createdMs } from './objects.js'
import type { Reason } from './reasons.js'
import type { Workload } from './workloads.js'

/** How a client's error tells the product, and how that product's images are named. */
const PRODUCTS: [RegExp, RegExp][] = [
  [
    /clients already|connection slots|password authentication|read-only transaction|max_client_conn|postgres|PSQL/i,
    /postgres|pgbouncer|spilo|timescale/,
  ],
  [/number of clients|NOAUTH|WRONGPASS|READONLY You|redis/i, /redis|valkey|keydb/],
  [
    /mysql|maria|too many connections|Access denied for user|max_user_connections|read-only option|Communications link/i,
    /mysql|mariadb|percona/,
  ],
  [/mongo/i, /mongo/],
  [/ACCESS_REFUSED|amqp/i, /rabbitmq/],
]

const runs = ({ spec }: Workload, images: RegExp): boolean =>
  spec.containers.some(({ image }) => images.test(image) && !/exporter|operator/.test(image))
export const isDatastore = (workload: Workload): boolean => PRODUCTS.some(([, images]) => runs(workload, images))

/** The server that a complaint is about. Its address is often in a Secret, and then the product has to tell. */
export function serverOf({ workload, service, line, kind }: Complaint, cluster: Cluster): Workload | undefined {
  if (service) return cluster.backendOf(service)
  const images = PRODUCTS.find(([wording]) => wording.test(line))?.[1]
  if (!images) return undefined
  if (runs(workload, images)) return workload
  const callees = calleesOf(workload, cluster)
  const candidates = [...callees, ...cluster.workloadsIn(workload.namespace)].filter((each) => runs(each, images))
  const newest = best(candidates, ({ object }) => createdMs(object))
  const saysSoToo = (server: Workload): boolean => complaintsOf(server, cluster).some((each) => each.kind === kind)
  return best(
    candidates,
    (each) => 4 * Number(callees.includes(each)) + 2 * Number(saysSoToo(each)) + Number(each === newest),
  )
}

function settingsOf(workload: Workload, cluster: Cluster, names: RegExp): Fact[] {
  const { object, spec } = workload
  const containers = containersOf(spec)
  const variables = containers.flatMap((container) => [...variablesOf(container, workload, cluster).values()])
  const set = variables
    .filter(({ variable }) => names.test(variable))
    .map(({ variable, value }) => `${variable}=${value}`)
  const secrets = containers.flatMap(({ env, envFrom }) => [
    ...envFrom.flatMap(({ secretRef }) => secretRef?.name ?? []),
    ...env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef?.name ?? []),
  ])
  return [
    ...(set.length ? [fact(object, 'env', `sets ${spellList(set)}`)] : []),
    ...(secrets.length
      ? [fact(object, 'envFrom', `takes settings from the Secret ${spellList([...new Set(secrets)])}`)]
      : []),
  ]
}

function sharedPort({ object, spec }: Workload): Fact[] {
  const ports = spec.containers.flatMap(({ name, ports }) =>
    ports.map(({ containerPort, protocol }) => ({ name, port: `${containerPort}/${protocol}` })),
  )
  const first = ports.find((a) => ports.some((b) => a.port === b.port && a.name !== b.name))
  const names = ports.filter(({ port }) => port === first?.port).map(({ name }) => name)
  return first ? [fact(object, 'ports', `has the containers ${names.join(' and ')} on one port, ${first.port}`)] : []
}

/** Two containers of a pod share its network, so only one of them can listen on a port. */
export function declaredPortConflict(workload: Workload): PodFinding | undefined {
  const facts = sharedPort(workload)
  const nextSteps = [`Give each container a port of its own: ${kubectl('edit', workload.object)}`]
  return facts.length ? { reason: 'port-conflict', confidence: 0.9, facts, nextSteps } : undefined
}

type Explain = (complaint: Complaint, cluster: Cluster) => PodFinding

function own(
  reason: Reason,
  step: (workload: Workload) => string,
  facts: (workload: Workload) => Fact[] = () => [],
): Explain {
  return (complaint) => ({
    reason,
    confidence: 0.9,
    facts: [logFact(complaint), ...facts(complaint.workload)],
    nextSteps: [step(complaint.workload)],
  })
}

function ofServer(reason: Reason, step: string): Explain {
  return (complaint, cluster) => {
    const server = serverOf(complaint, cluster)
    const confirmed =
      server && server !== complaint.workload
        ? complaintsOf(server, cluster).filter(({ kind }) => kind === complaint.kind)
        : []
    return {
      subject: ofWorkload(server ?? complaint.workload),
      reason,
      confidence: server ? 0.94 : 0.65,
      facts: [...confirmed.slice(0, 1), complaint].map(logFact),
      nextSteps: [step, kubectl('logs', (server ?? complaint.workload).object)],
      sharedCause: server ? undefined : `${reason} ${complaint.host}`,
    }
  }
}

const credentials: Explain = (complaint, cluster) => {
  const { workload } = complaint
  const server = serverOf(complaint, cluster)
  return {
    reason: 'credentials-rejected',
    confidence: 0.92,
    facts: [logFact(complaint), ...settingsOf(workload, cluster, /USER|PASS|PWD/i)],
    nextSteps: [`Correct the user and password that it is given, then: ${kubectl('rollout restart', workload.object)}`],
    ifWidespread: server && ofWorkload(server),
  }
}

const unreachable: Explain = (complaint, cluster) => {
  const { workload, host, kind } = complaint
  const server = serverOf(complaint, cluster)
  const address = addressesOf(workload, cluster).find((each) => each.host === host)
  const settings = address
    ? [fact(address.source, `env.${address.variable}`, `sets ${address.variable}=${address.value}`)]
    : settingsOf(workload, cluster, /(HOST|PORT|ADDRS?|URL)$/i)
  return {
    reason: kind === 'dns' ? 'dns-failure' : 'dependency-unreachable',
    confidence: 0.8,
    facts: [logFact(complaint), ...settings],
    nextSteps: [
      `Compare the host and port that it dials with the Services: kubectl -n ${workload.namespace} get services,endpointslices`,
    ],
    mayBeSymptom: true,
    ifWidespread: server && ofWorkload(server),
    sharedCause: !server && host ? `${kind} ${host}` : undefined,
  }
}

function identity({ object, spec }: Workload): Fact[] {
  const contexts = [spec.securityContext, ...spec.containers.map(({ securityContext }) => securityContext)]
  const settings = Object.entries(Object.assign({}, ...contexts)).map(([key, value]) => `${key}=${value}`)
  const mounts = spec.containers.flatMap(({ volumeMounts }) =>
    volumeMounts.map(({ mountPath, readOnly }) => `${mountPath}${readOnly ? ' (read-only)' : ''}`),
  )
  const parts = [
    settings.length && `runs with ${settings.join(', ')}`,
    mounts.length && `mounts ${spellList(mounts)}`,
  ].filter(Boolean)
  return parts.length ? [fact(object, 'securityContext', parts.join(', and '))] : []
}

const EXPLANATIONS: Partial<Record<ComplaintKind, Explain>> = {
  connections: ofServer(
    'connections-exhausted',
    "Compare the server's max_connections with the sum of its clients' pools. Raise the one or shrink the other.",
  ),
  'read-only': ofServer('database-read-only', 'See whether the primary has failed over, or was set read-only.'),
  credentials,
  rbac: own(
    'rbac-denied',
    ({ namespace, spec }) =>
      `Bind a Role with that verb. See what it has: kubectl -n ${namespace} auth can-i --list --as=system:serviceaccount:${namespace}:${spec.serviceAccountName}`,
  ),
  mesh: own(
    'mesh-denied',
    () => 'Allow the call in the AuthorizationPolicy of its callee: kubectl get authorizationpolicies -A',
  ),
  platform: own(
    'wrong-platform',
    () => "Build the image for the nodes' architecture: kubectl get nodes -L kubernetes.io/arch",
    ({ object, spec }) => [
      fact(object, 'image', `uses the image ${spellList(spec.containers.map(({ image }) => image))}`),
    ],
  ),
  files: own(
    'files-exhausted',
    ({ object }) =>
      `Look for connections or files that it never closes: ${kubectl('exec', object, '-- ls -l /proc/1/fd')}`,
  ),
  config: (complaint, cluster) => ({
    reason: 'invalid-config',
    confidence: 0.88,
    facts: [logFact(complaint), ...editedConfig(complaint.workload, cluster).facts],
    nextSteps: [
      ...editedConfig(complaint.workload, cluster).nextSteps,
      `Correct the setting or argument that the line names: ${kubectl('edit', complaint.workload.object)}`,
    ],
  }),
  port: own(
    'port-conflict',
    ({ object }) => `Give each container a port of its own: ${kubectl('edit', object)}`,
    sharedPort,
  ),
  disk: own(
    'volume-full',
    ({ namespace }) => `Free space on its volume, or enlarge the claim: kubectl -n ${namespace} get pvc`,
  ),
  heap: own(
    'out-of-memory',
    ({ object }) => `Raise the runtime's heap and the memory limit together: ${kubectl('edit', object)}`,
  ),
  certificate: own(
    'certificate-rejected',
    () => "Check the certificate's dates, names and issuer: openssl s_client -connect HOST:PORT",
  ),
  permission: own(
    'permission-denied',
    ({ object }) => `Make runAsUser, fsGroup and readOnly fit the files: ${kubectl('edit', object)}`,
    identity,
  ),
  setting: own(
    'missing-config',
    ({ object }) => `Give it the setting that the line names: ${kubectl('set env', object, 'NAME=…')}`,
  ),
  dns: unreachable,
  refused: unreachable,
  'connect-timeout': unreachable,
}

export function explainComplaint(complaint: Complaint, cluster: Cluster): PodFinding | undefined {
  return EXPLANATIONS[complaint.kind]?.(complaint, cluster)
}

/** Why a workload that crashes or is not ready does so, as far as its settings and its log tell. */
export function explainFailure(workload: Workload, cluster: Cluster): PodFinding | undefined {
  // A database logs each client that it turns away, which says nothing of its own health.
  const complaints = complaintsOf(workload, cluster).filter(
    ({ kind }) => kind !== 'credentials' || !isDatastore(workload),
  )
  const explained = complaints.flatMap((complaint) => explainComplaint(complaint, cluster) ?? [])[0]
  const isAboutNames =
    sumOf(complaints, ({ kind }) => Number(kind === 'dns')) > 0 || !explained || explained.mayBeSymptom
  return (isAboutNames ? checkDnsSettings(workload, cluster) : undefined) ?? explained
}
