// The labels that Prometheus and the SDKs give to the simulated cluster's telemetry.

import { serviceOfPod } from '../../schemas/resource.js'

const LETTERS = 'bcdfghjklmnpqrstvwxz'

/** A Deployment's pod. Each release has a ReplicaSet of its own. */
export const podOf = (service: string, copy = 0, release = 1) =>
  `${service}-7c9d5f6b${LETTERS[release]}-x2k4${LETTERS[copy]}`

export const podsOf = (service: string, copies: number, release = 1) =>
  Array.from({ length: copies }, (_, copy) => podOf(service, copy, release))

export const replicaSetOf = (service: string, release = 1) => podOf(service, 0, release).slice(0, -6)
export const versionOf = (pod: string) => `${LETTERS.indexOf(pod.at(-7) ?? '')}.0.0`

/** A service's pods are spread over four nodes. */
export const nodeOf = (pod: string) => `worker-${(serviceOfPod(pod).length + LETTERS.indexOf(pod.at(-1) ?? '')) % 4}`

export const sdk = (service: string, pod = podOf(service)) => ({
  'service.name': service,
  'service.version': versionOf(pod),
  'k8s.pod.name': pod,
  'k8s.namespace.name': 'taxi',
  'k8s.node.name': nodeOf(pod),
})

/** A pod that Prometheus scrapes. */
export const target = (service: string, pod = podOf(service)) => ({ job: service, namespace: 'taxi', pod })

export const kubelet = (node = 'worker-1') => ({ job: 'kubelet', service: 'kubelet', instance: '10.8.0.2:10250', node })

export const cadvisor = (service: string, pod = podOf(service)) => ({
  ...kubelet(nodeOf(pod)),
  namespace: 'taxi',
  pod,
  container: service,
  image: `registry.example/${service}`,
})

/** An object's series. Where it has no `pod` or `container` of its own, it gets those of kube-state-metrics. */
export const kubeState = (object: Record<string, string>) => ({
  job: 'kube-state-metrics',
  service: 'kube-state-metrics',
  instance: '10.9.3.7:8080',
  namespace: 'taxi',
  pod: podOf('kube-state-metrics'),
  container: 'kube-state-metrics',
  ...object,
})

export const nodeExporter = (node: string, more: Record<string, string> = {}) => ({
  job: 'node-exporter',
  instance: node,
  namespace: 'observability',
  pod: 'node-exporter-q8z4m',
  ...more,
})
