import { deploymentOf, resourceOf, serviceOfPod } from '../../schemas/resource.js'
import type { Resource } from '../../schemas/telemetry.js'
import { ownerOfFile } from '../files/file-name.js'
import { BrokenRow } from '../intake.js'
import { type Columns, nameAt } from './columns.js'

const ROLES = ['service', 'pod', 'instance', 'entityType', 'node', 'environment', 'version'] as const
const NODE_NAME = /^(?:node|worker|master|host)[-_]?\d+$/i
const MAX_REMEMBERED = 100_000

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
  const { service, instance, environment, version } = names
  // Loggers write the host's name, which inside a pod is the pod's.
  const pod = names.pod || (deploymentOf(names.node) ? names.node : '')
  const node = names.node === pod ? '' : names.node
  if (pod) return resourceOf({ environment, version, service: service || serviceOfPod(pod), instance: pod, node })
  if (instance) return resourceOf({ environment, version, ...placeInstance(names) })
  return service || node ? resourceOf({ environment, version, service, node }) : undefined
}

export function hasOwnerColumn(columns: Columns): boolean {
  return (['service', 'pod', 'instance', 'node'] as const).some((role) => columns.has(role))
}

/** Claims the columns that say whose row it is. The reader gives undefined for a row that does not say. */
export function namedOwnerColumns(columns: Columns, serviceIndex?: number): (row: string[]) => Resource | undefined {
  const indexes = ROLES.map((role) => columns.claim(role, role === 'service' ? serviceIndex : undefined))
  const [first = -1, ...others] = indexes.filter((index) => index >= 0)
  const known = new Map<string, Resource | undefined>()
  const { service } = columns.intake.settings
  return (row) => {
    let key = nameAt(row, first)
    for (const index of others) key += `\n${row[index]}`
    let owner = known.get(key)
    if (!owner) {
      const names = Object.fromEntries(
        ROLES.map((role, at) => [
          role,
          nameAt(row, indexes[at] ?? -1)
            .trim()
            .normalize(),
        ]),
      ) as Names
      owner = ownerNamed({ ...names, service: names.service || (service ?? '') })
      if (known.size >= MAX_REMEMBERED) known.clear()
      known.set(structuredClone(key), owner)
    }
    return owner
  }
}

/** Like `namedOwnerColumns`, but a table with no such column belongs to whoever its path names. */
export function ownerColumns(columns: Columns, serviceIndex?: number): (row: string[]) => Resource {
  const fallback = hasOwnerColumn(columns) || (serviceIndex ?? -1) >= 0 ? undefined : ownerOfFile(columns.intake)
  const ownerOf = namedOwnerColumns(columns, serviceIndex)
  return (row) => {
    const owner = ownerOf(row) ?? fallback
    if (!owner) throw new BrokenRow('it names no service, pod or node')
    return owner
  }
}
