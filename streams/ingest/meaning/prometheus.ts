import { spellLabels } from '../../../schemas/labels.js'
import { resourceOf, serviceOfPod } from '../../../schemas/resource.js'
import type { MetricRecord, Resource } from '../../../schemas/telemetry.js'
import { type Attributes, firstText, textOf } from './attributes.js'

const POD = ['pod', 'pod_name', 'k8s_pod_name', 'kubernetes_pod_name']
const NODE = ['node', 'node_name', 'nodename', 'k8s_node_name', 'kubernetes_node', 'host', 'hostname']
const APPLICATION = [
  'service_name',
  'app',
  'app_kubernetes_io_name',
  'application',
  'deployment',
  'workload',
  'destination_workload',
]
/** With a pod in the labels, these often name the scraper's target, such as the kubelet. */
const TARGET = ['service', 'container', 'container_name', 'job']
const ENVIRONMENT = ['deployment_environment_name', 'deployment_environment', 'environment', 'env']

/** Whom Prometheus's or Loki's labels describe, or undefined if they do not say. */
export function ownerByLabels(labels: Attributes, metric = ''): Resource | undefined {
  const environment = firstText(labels, ENVIRONMENT)
  const node = firstText(labels, NODE)
  const target = firstText(labels, ['instance'])
  const host = node || target.replace(/:\d+$/, '')
  if (host && /^(node|kube_node|machine)_/.test(metric)) return resourceOf({ environment, node: host })
  const pod = firstText(labels, POD)
  const scraper = /^kube/.test(firstText(labels, ['job'])) ? [] : APPLICATION
  const service =
    firstText(labels, pod ? scraper : APPLICATION) || serviceOfPod(pod) || firstText(labels, TARGET).split('/').at(-1)
  if (service) return resourceOf({ environment, service, instance: pod || target, node })
  return host ? resourceOf({ environment, node: host }) : undefined
}

/** The labels that the owner does not already hold. */
export function labelsBeside({ service, instance, node, environment }: Resource, labels: Attributes): string {
  const naming = [...POD, ...NODE, ...APPLICATION, ...TARGET, ...ENVIRONMENT, 'instance']
  const pairs = [...labels].map(([key, value]): [string, string] => [key, textOf(value)])
  return spellLabels(
    pairs.filter(
      ([key, value]) =>
        key !== '__name__' && !(naming.includes(key) && [service, instance, node, environment].includes(value)),
    ),
  )
}

/** By Prometheus's convention, a counter's name ends in _total. */
export function kindByName(name: string): MetricRecord['kind'] {
  return name.endsWith('_total') ? 'cumulative' : 'gauge'
}
