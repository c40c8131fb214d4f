import { HOUR, lasting, ONSET, ramp, repeating, since, step } from './curves.js'
import { cadvisor, kubelet, kubeState, podOf, podsOf, sdk } from './labels.js'
import type { Situations } from './situation.js'

const CPU = 'container_cpu_usage_seconds_total'
const SHORT = { gateway: ['drivers'], drivers: [] }
const faresPod = kubeState({ pod: podOf('fares'), container: 'fares' })

export const RESOURCES: Situations = {
  'a container burns CPU, which cAdvisor repeats for its pod and the cgroups above it': {
    record(r) {
      r.counter(CPU, cadvisor('maps'), r.noisy(step(0.3, 2.6)))
      r.counter(CPU, { ...kubelet(), namespace: 'taxi', pod: podOf('maps') }, r.noisy(step(0.3, 2.6)))
      for (const id of ['/', '/kubepods.slice']) r.counter(CPU, { ...kubelet(), id }, r.noisy(step(1.1, 3.4)))
    },
    incidents: [{ cause: 'maps', family: 'cpu', severity: 'minor' }],
  },
  'a container is throttled': {
    record(r) {
      r.counter('container_cpu_cfs_periods_total', cadvisor('fares'), 10)
      r.counter('container_cpu_cfs_throttled_periods_total', cadvisor('fares'), r.noisy(step(0.2, 7.5)))
    },
    incidents: [{ cause: 'fares', family: 'cpu', quotes: 'throttl' }],
  },
  'the autoscaler answers a hot service, and is not the cause': {
    system: { signals: ['usage'], faults: [{ in: 'fares', cores: 0.95 }] },
    record(r) {
      r.kubernetesEvent(ONSET + 0.6, 'Normal', 'HorizontalPodAutoscaler/fares', 'SuccessfulRescale', 'New size: 6')
      r.kubernetesEvent(ONSET + 0.6, 'Normal', 'Deployment/fares', 'ScalingReplicaSet', 'Scaled up replica set to 6')
    },
    incidents: [{ cause: 'fares', family: 'cpu' }],
  },
  'a batch job takes a core every twelve minutes': {
    minutes: 75,
    system: { signals: ['usage'], faults: [{ in: 'digest', cores: 0.95, when: repeating(2, 12, 0) }] },
    incidents: [],
    tolerates: ['digest'],
  },
  'memory leaks for two hours, until the pods are killed': {
    minutes: 2 * HOUR + 6,
    system: {
      load: 6,
      signals: ['traces', 'usage'],
      calls: SHORT,
      faults: [
        { in: 'drivers', memoryBytes: ramp(3e8, 1.8e9, 2 * HOUR, 0), when: lasting(2 * HOUR, 0) },
        { in: 'drivers', down: true, when: lasting(1, 2 * HOUR) },
      ],
    },
    record(r) {
      for (const pod of podsOf('drivers', 2)) r.event(2 * HOUR, 'drivers', 'oom', 'OOMKilled', pod)
    },
    incidents: [{ cause: 'drivers', family: 'memory', opens: [0, 2 * HOUR + 2] }],
  },
  'a leak is named while it grows': {
    system: { signals: ['usage'], faults: [{ in: 'fares', memoryBytes: ramp(3.2e8, 2e9, 8) }] },
    incidents: [{ cause: 'fares', reason: 'memory-leak', family: 'memory', advises: 'heap profile' }],
  },
  "a container is killed for its memory again and again, on the kubelet's back-off": {
    minutes: ONSET + 20,
    record(r) {
      const restarts = (at: number) => [0, 0.4, 1, 2, 3.5, 6.5, 11.5, 17].filter((after) => at >= ONSET + after).length
      r.gauge('kube_pod_container_status_restarts_total', faresPod, restarts)
      r.gauge('kube_pod_container_status_ready', faresPod, step(1, 0))
      const because = (reason: string) => ({ ...faresPod, reason })
      r.gauge('kube_pod_container_status_last_terminated_reason', because('OOMKilled'), step(undefined, 1))
      r.gauge('kube_pod_container_status_waiting_reason', because('CrashLoopBackOff'), step(undefined, 1))
    },
    incidents: [{ cause: 'fares', reason: 'oom-killed', family: 'memory', resolved: false, advises: 'memory limit' }],
  },
  'a cache warms up': {
    minutes: 40,
    system: {
      signals: ['usage'],
      faults: [{ in: 'fares', when: since(0), memoryBytes: (at) => 6e8 - 2.8e8 * Math.exp(-at / 9) }],
    },
    incidents: [],
  },
  'a heap fills and is collected, over and over': {
    minutes: 70,
    system: {
      signals: ['usage'],
      faults: [{ in: 'trips', when: since(0), memoryBytes: (at) => 3e8 + 7e7 * (at % 9) }],
    },
    incidents: [],
  },
  'a memory limit is raised': {
    record: (r) =>
      r.gauge('kube_pod_container_resource_limits', { ...faresPod, resource: 'memory', unit: 'byte' }, step(8e8, 3e9)),
    incidents: [],
  },
  "a container's page cache grows, and its working set does not": {
    record(r) {
      r.gauge('container_memory_usage_bytes', cadvisor('fares'), r.noisy(step(4e8, 2.8e9)))
      r.gauge('container_memory_cache', cadvisor('fares'), r.noisy(step(8e7, 2.5e9)))
    },
    incidents: [],
  },
  'a volume fills up, and then writes fail': {
    minutes: 66,
    system: {
      load: 12,
      calls: SHORT,
      faults: [{ in: 'drivers', share: 0.8, when: since(60), error: 'IOException: No space left on device' }],
    },
    record(r) {
      const volume = { 'k8s.pod.name': podOf('drivers'), 'k8s.namespace.name': 'taxi', 'k8s.volume.name': 'spool' }
      r.metric(volume, { name: 'k8s.volume.available', unit: 'By' }, ramp(6e9, 0, 60, 0))
    },
    incidents: [
      {
        cause: 'drivers',
        reason: 'disk-full',
        family: 'disk',
        severity: 'critical',
        opens: [0, 45],
        resolved: false,
        quotes: 'No space left',
        advises: 'Free space',
      },
    ],
  },
  "a pod's SDK name and environment differ from what the kubelet says of it": {
    system: {
      signals: ['traces'],
      sender: (service, pod) => ({ ...sdk(`${service}-http`, pod), 'deployment.environment.name': 'live' }),
      faults: [{ in: 'fares', delayMs: 140 }],
    },
    record(r) {
      for (const pod of [...podsOf('fares', 2), ...podsOf('trips', 2)]) {
        const cores = r.noisy(pod.startsWith('fares') ? step(0.15, 0.97) : 0.15)
        r.metric({ 'k8s.pod.name': pod, 'k8s.namespace.name': 'taxi' }, { name: 'k8s.pod.cpu.usage' }, cores)
      }
      r.metric({ 'service.name': 'prototype', 'deployment.environment.name': 'test' }, { name: 'heartbeat' }, 1)
    },
    incidents: [{ cause: 'fares-http', family: 'cpu' }],
  },
}
