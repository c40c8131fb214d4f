import { spellLabels } from '../../../schemas/labels.js'
import { resourceOf, serviceOfPod } from '../../../schemas/resource.js'
import type { MetricRecord, Resource } from '../../../schemas/telemetry.js'
import { type Attributes, firstText, textOf } from './attributes.js'

const POD = ['pod', 'pod_name', 'k8s_pod_name', 'kubernetes_pod_name']
const NODE = ['node', 'node_name', 'nodename', 'k8s_node_name', 'kubernetes_node', 'host', 'hostname']
const APPLICATION_NAMES = ['service_name', 'app', 'app_kubernetes_io_name', 'application']
const APPLICATION = [...APPLICATION_NAMES, 'deployment', 'workload', 'destination_workload']
/** With a pod in the labels, these often name the scraper's target, such as the kubelet. */
const TARGET = ['service', 'container', 'container_name', 'job']
const ENVIRONMENT = ['deployment_environment_name', 'deployment_environment', 'environment', 'env']
const NAMESPACE = [
  'namespace',
  'k8s_namespace_name',
  'kubernetes_namespace',
  'namespace_name',
  'pod_namespace',
  'service_namespace',
]
const CLUSTER = ['k8s_cluster_name', 'k8s_cluster', 'kubernetes_cluster']
const TEAM = ['team', 'squad', 'owner', 'label_team', 'label_owner']
/** These exporters use the label `cluster` for a cluster of their own. */
const HAS_OWN_CLUSTERS = /^(envoy|elasticsearch|opensearch)_/

/** The labels that a field of the resource can stand for. Those that say what kind of object it is are always kept. */
const REPLACEABLE = Object.entries({
  service: [...APPLICATION_NAMES, 'service', 'job'],
  instance: [...POD, 'instance'],
  node: [...NODE, 'instance'],
  environment: ENVIRONMENT,
  namespace: NAMESPACE,
  cluster: [...CLUSTER, 'cluster'],
}) as [keyof Resource, string[]][]

export const namespaceByLabels = (labels: Attributes): string => firstText(labels, NAMESPACE)

export function clusterByLabels(labels: Attributes, metric: string): string {
  return firstText(labels, CLUSTER) || (HAS_OWN_CLUSTERS.test(metric) ? '' : firstText(labels, ['cluster']))
}

/** Whom Prometheus's or Loki's labels describe, or undefined if they do not say. */
export function ownerByLabels(labels: Attributes, metric = ''): Resource | undefined {
  const place = { environment: firstText(labels, ENVIRONMENT), cluster: clusterByLabels(labels, metric) }
  const node = firstText(labels, NODE)
  const target = firstText(labels, ['instance'])
  const host = node || target.replace(/:\d+$/, '')
  if (host && /^(node|kube_node|machine)_/.test(metric)) return resourceOf({ ...place, node: host })
  const pod = firstText(labels, POD)
  const scraper = /^kube/.test(firstText(labels, ['job'])) ? [] : APPLICATION
  const service =
    firstText(labels, pod ? scraper : APPLICATION) || serviceOfPod(pod) || firstText(labels, TARGET).split('/').at(-1)
  if (!service) return host ? resourceOf({ ...place, node: host }) : undefined
  const isDestination = service === labels.get('destination_workload')
  const namespace =
    namespaceByLabels(labels) || (isDestination ? textOf(labels.get('destination_workload_namespace')) : '')
  return resourceOf({ ...place, service, instance: pod || target, node, namespace, team: firstText(labels, TEAM) })
}

/** The labels that the owner does not already hold. */
export function labelsBeside(owner: Resource, labels: Attributes): string {
  const kept = new Map([...labels].map(([key, value]) => [key, textOf(value)]))
  kept.delete('__name__')
  for (const [field, keys] of REPLACEABLE) for (const key of keys) if (kept.get(key) === owner[field]) kept.delete(key)
  return spellLabels(kept)
}

/** By Prometheus's convention, a counter's name ends in _total. */
export function kindByName(name: string): MetricRecord['kind'] {
  return name.endsWith('_total') ? 'cumulative' : 'gauge'
}
