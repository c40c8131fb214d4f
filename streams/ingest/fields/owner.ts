import { deploymentOf, resourceOf, serviceOfPod } from '../../../schemas/resource.js'
import type { Resource } from '../../../schemas/telemetry.js'
import { type FieldNames, nameAt } from './field-names.js'

const ROLES = [
  'service',
  'pod',
  'instance',
  'entityType',
  'node',
  'environment',
  'version',
  'namespace',
  'cluster',
] as const
const NODE_NAME = /^(?:node|worker|master|host)[-_]?\d+$/i
const MAX_REMEMBERED = 10_000

type Names = Record<(typeof ROLES)[number], string>

/** An `instance` may be a pod, a node, a service, `node-6.cart-0` or `cart-0.something`. */
function placeInstance({ service, instance: name, entityType, node }: Names): Partial<Resource> {
  if (/node|host/i.test(entityType) || NODE_NAME.test(name) || name === node)
    return { node: node || name, service: entityType ? '' : service }
  if (entityType && !/pod|instance|container/i.test(entityType)) return { service: service || name, node }
  if (service) return { service, instance: name, node }
  if (node && /:\d+$/.test(name)) return { node }
  const [first = '', second = ''] = name.split('.')
  if (NODE_NAME.test(first)) return { service: serviceOfPod(second), instance: second, node: first }
  const pod = serviceOfPod(first) === first || first.startsWith('ip-') ? '' : first
  return { service: pod ? serviceOfPod(pod) : name, instance: pod, node }
}

function ownerNamed(names: Names): Resource | undefined {
  const { service, instance, environment, version, namespace, cluster } = names
  const common = { environment, version, namespace, cluster }
  // Loggers write the host's name, which inside a pod is the pod's.
  const pod = names.pod || (deploymentOf(names.node) ? names.node : '')
  const node = names.node === pod ? '' : names.node
  if (pod) return resourceOf({ ...common, service: service || serviceOfPod(pod), instance: pod, node })
  if (instance) return resourceOf({ ...common, ...placeInstance(names) })
  return service || node ? resourceOf({ ...common, service, node }) : undefined
}

export function namesOwner(fields: FieldNames): boolean {
  return (['service', 'pod', 'instance', 'node'] as const).some((role) => fields.has(role))
}

export interface OwnerOptions {
  /** The field that names the service, or -1 for none, in place of the one that the names suggest. */
  serviceIndex?: number | undefined
  /** For rows that name no service. */
  service?: string | undefined
}

/** Claims the fields that say whose row it is. The reader gives undefined for a row that does not say. */
export function ownerFields(
  fields: FieldNames,
  { serviceIndex, service = '' }: OwnerOptions = {},
): (row: string[]) => Resource | undefined {
  const indexOf = (role: (typeof ROLES)[number]): number | undefined => {
    if (role === 'service') return serviceIndex
    // In a log's line these are as likely the format's version, or the logger's namespace.
    if (fields.ofLog && (role === 'version' || role === 'namespace'))
      return fields.candidates(role).find((index) => fields.keys[index] !== role) ?? -1
    return undefined
  }
  const indexes = ROLES.map((role) => fields.claim(role, indexOf(role)))
  const used = indexes.filter((index) => index >= 0)
  // bunyan and pino call the application `name`, and journald knows the unit where a program gave no name.
  const [lastResort = -1] = fields.ofLog
    ? fields.named(
        fields.keys.includes('pid') && fields.keys.includes('hostname') ? ['systemdunit', 'name'] : ['systemdunit'],
      )
    : []
  if (lastResort >= 0) used.push(lastResort)
  const read = (row: string[]): Resource | undefined => {
    const names = Object.fromEntries(
      ROLES.map((role, at) => [
        role,
        nameAt(row, indexes[at] ?? -1)
          .trim()
          .normalize(),
      ]),
    ) as Names
    const owner = ownerNamed({ ...names, service: names.service || service })
    const name = owner?.service ? '' : nameAt(row, lastResort).replace(/\.service$/, '')
    return name ? resourceOf({ ...owner, service: name }) : owner
  }
  const [first = -1, ...others] = used
  const known = new Map<string, Resource | undefined>()
  return (row) => {
    let key = nameAt(row, first)
    for (const index of others) key += `\n${row[index]}`
    let owner = known.get(key)
    if (!owner && !known.has(key)) {
      owner = read(row)
      if (known.size >= MAX_REMEMBERED) known.clear()
      known.set(structuredClone(key), owner)
    }
    return owner
  }
}
