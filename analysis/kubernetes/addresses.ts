import { isIP } from 'node:net'
import type { ClusterObject } from '../../schemas/cluster-objects.js'
import type { Container } from '../../schemas/cluster-pod.js'
import { entry, groupBy, unique } from '../collections.js'
import { type Cluster, perWorkload } from './cluster.js'
import { containersOf, type Service } from './objects.js'
import type { Workload } from './workloads.js'

/** Where a host name leads. `name` is set if only the cluster's DNS could answer for it. */
export interface Target {
  name?: string
  namespace: string
  service?: Service
}

export interface Variable {
  variable: string
  value: string
  /** The workload's object, or the ConfigMap that holds the value. */
  source: ClusterObject
}

/** An address in a workload's environment. */
export interface Address extends Variable, Target {
  caller: Workload
  host: string
  port?: number
}

export function serviceAt(cluster: Cluster, host: string, home: string): Target {
  if (isIP(host)) return { namespace: home, service: cluster.serviceWithIp(host) }
  const short = host.replace(/\.svc(\..*)?$/, '')
  const labels = short.split('.')
  const [last = '', beforeLast] = labels.toReversed()
  const isQualified = beforeLast !== undefined && (short !== host || cluster.all('Service', last).length > 0)
  const [name, namespace] = isQualified ? [beforeLast, last] : [last, home]
  const service = cluster.get('Service', namespace, name)
  // Two labels may also be a pod of a headless Service.
  const isInternal = isQualified || labels.length === 1 || (labels.length === 2 && service?.spec.clusterIP === 'None')
  return isInternal && host !== 'localhost' ? { name, namespace, service } : { namespace: home }
}

export function variablesOf({ env, envFrom }: Container, workload: Workload, cluster: Cluster): Map<string, Variable> {
  const variables = new Map<string, Variable>()
  const configMap = (name = '') => cluster.get('ConfigMap', workload.namespace, name)
  for (const { configMapRef, prefix = '' } of envFrom) {
    const source = configMap(configMapRef?.name)
    for (const [key, value] of Object.entries(source?.data ?? {})) {
      if (source) variables.set(prefix + key, { variable: prefix + key, value, source })
    }
  }
  for (const { name, value, valueFrom } of env) {
    const source = configMap(valueFrom?.configMapKeyRef?.name)
    const text = value ?? source?.data[valueFrom?.configMapKeyRef?.key ?? '']
    if (text === undefined) variables.delete(name)
    else variables.set(name, { variable: name, value: text, source: source ?? workload.object })
  }
  return variables
}

export const ADDRESS_WORD =
  /[_.-]?(HOST(NAME)?S?|ADDR(ESS(ES)?|S)?|SERVERS?|ENDPOINTS?|UR[LI]S?|BROKERS?|TARGET|UPSTREAM)$/i
const NOT_DIALLED = /LISTEN|BIND|ADVERTISE|ALLOWED|NO_PROXY|IMAGE|PUBLIC|EXTERNAL|ORIGIN/i
const ADDRESS = /^([a-z][\w+:.-]*:\/\/\/?)?(?:[^@/\s]*@)?([a-z0-9][a-z0-9.-]*)(?::(\d{2,5}))?(?:[/?;]\S*)?$/
const MAX_VALUE_CHARS = 2000

export const addressesOf = perWorkload((caller, cluster): Address[] =>
  containersOf(caller.spec).flatMap((container) => {
    const variables = variablesOf(container, caller, cluster)
    return [...variables.values()].flatMap((each) => {
      if (NOT_DIALLED.test(each.variable) || each.value.length > MAX_VALUE_CHARS) return []
      const isNamedSo = ADDRESS_WORD.test(each.variable)
      const pairedPort = isNamedSo ? variables.get(each.variable.replace(ADDRESS_WORD, '_PORT'))?.value : undefined
      return each.value.split(',').flatMap((part): Address[] => {
        const [, scheme, host = '', port] = ADDRESS.exec(part.trim()) ?? []
        if (!/[a-z.]/.test(host) || !(scheme || isNamedSo || port) || /^(unix|file|s3|gs):/.test(scheme ?? ''))
          return []
        const target = serviceAt(cluster, host, caller.namespace)
        return [{ ...each, ...target, caller, host, port: Number(port ?? pairedPort) || undefined }]
      })
    })
  }),
)

const dialled = new WeakMap<Cluster, Map<Service | undefined, Address[]>>()

/** The addresses of a Service in the environments of other workloads that run. */
export function addressesTo(service: Service, cluster: Cluster): Address[] {
  const running = (): Address[] =>
    cluster.workloads.filter(({ desired }) => desired > 0).flatMap((workload) => addressesOf(workload, cluster))
  const all = entry(dialled, cluster, () => groupBy(running(), (address) => address.service)).get(service) ?? []
  return all.filter(({ caller }) => !cluster.backendsOf(service).includes(caller))
}

export function callersOf(services: Service[], cluster: Cluster): Workload[] {
  return unique(services.flatMap((service) => addressesTo(service, cluster)).map(({ caller }) => caller))
}

export function calleesOf(workload: Workload, cluster: Cluster): Workload[] {
  const callees = addressesOf(workload, cluster).flatMap(({ service }) => (service ? cluster.backendsOf(service) : []))
  return unique(callees).filter((callee) => callee !== workload)
}
