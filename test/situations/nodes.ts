import { type Curve, ONSET, ramp, since, step } from './curves.js'
import { kubeState, nodeExporter, podsOf } from './labels.js'
import type { Recorder } from './recorder.js'
import type { Situations } from './situation.js'

const NODE = 'worker-3'
const exporter = nodeExporter(NODE)
const rootDisk = nodeExporter(NODE, { mountpoint: '/', fstype: 'xfs' })

function cpuModes(r: Recorder, modes: Record<string, Curve | number>) {
  for (const [mode, share] of Object.entries(modes))
    r.counter('node_cpu_seconds_total', { ...exporter, cpu: '0', mode }, r.noisy(share))
}

const readiness = (r: Recorder, ready: Curve) =>
  r.gauge('kube_node_status_condition', kubeState({ node: NODE, condition: 'Ready', status: 'true' }), ready)

/** Three services, each with a pod on every node. */
const SPREAD = {
  load: 50,
  calls: { gateway: ['trips', 'maps'], trips: [], maps: [] },
  pods: Object.fromEntries(['gateway', 'trips', 'maps'].map((service) => [service, () => podsOf(service, 4)])),
}

const BURNING = { user: step(0.15, 0.96), idle: step(0.85, 0.04) }

export const NODES: Situations = {
  'a node stops being ready': {
    record(r) {
      for (const [status, value] of Object.entries({ true: step(1, 0), false: 0, unknown: step(0, 1) }))
        r.gauge('kube_node_status_condition', kubeState({ node: NODE, condition: 'Ready', status }), value)
    },
    incidents: [{ cause: NODE, reason: 'node-not-ready', family: 'availability', resolved: false, advises: 'kubelet' }],
  },
  'the root disk fills up in four minutes': {
    record(r) {
      r.gauge('node_filesystem_avail_bytes', rootDisk, ramp(3.5e10, 0, 4))
      r.gauge('node_filesystem_free_bytes', rootDisk, ramp(3.5e10, 0, 4))
      r.gauge('node_filesystem_size_bytes', rootDisk, 8e10)
    },
    incidents: [{ cause: NODE, reason: 'disk-full', family: 'disk', opens: [ONSET, ONSET + 6], resolved: false }],
  },
  'the root disk is cleaned': {
    record(r) {
      r.gauge('node_filesystem_avail_bytes', rootDisk, step(9e9, 5e10))
      r.gauge('node_filesystem_size_bytes', rootDisk, 8e10)
    },
    incidents: [],
  },
  'a disk stalls, which shows as iowait': {
    record: (r) => cpuModes(r, { user: 0.25, iowait: step(0.02, 0.65), idle: step(0.73, 0.1) }),
    incidents: [{ cause: NODE, family: 'disk' }],
  },
  'memory runs out': {
    record(r) {
      r.gauge('node_memory_MemAvailable_bytes', exporter, r.noisy(step(2e10, 3e8)))
      r.gauge('node_memory_MemTotal_bytes', exporter, 3.2e10)
    },
    incidents: [{ cause: NODE, family: 'memory', resolved: false }],
  },
  'a backup fills the page cache': {
    record(r) {
      r.gauge('node_memory_MemAvailable_bytes', exporter, r.noisy(2e10, 0.01))
      r.gauge('node_memory_MemFree_bytes', exporter, r.noisy(step(1.6e10, 4e8)))
      r.gauge('node_memory_Inactive_file_bytes', exporter, r.noisy(step(2e9, 1.7e10)))
      r.gauge('node_memory_Dirty_bytes', exporter, r.noisy(step(5e5, 6e7)))
    },
    incidents: [],
  },
  'a busy node slows the pods of several services': {
    system: { ...SPREAD, faults: [{ in: NODE, delayMs: 250 }] },
    record: (r) => cpuModes(r, BURNING),
    incidents: [{ cause: NODE, family: 'cpu' }],
  },
  "a busy node, through the Collector's prometheus receiver": {
    record(r) {
      const scraped = { 'service.name': 'node-exporter', 'service.instance.id': `${NODE}:9100`, 'server.address': NODE }
      for (const [mode, share] of Object.entries(BURNING))
        r.metric(scraped, { name: 'node_cpu_seconds_total', kind: 'cumulative' }, r.noisy(share), { cpu: '0', mode })
    },
    incidents: [{ cause: NODE, family: 'cpu' }],
  },
  'a busy node, through hostmetrics': {
    record(r) {
      for (const [state, share] of Object.entries(BURNING))
        r.metric({ 'host.name': NODE }, { name: 'system.cpu.utilization', unit: '1' }, r.noisy(share), { state })
    },
    incidents: [{ cause: NODE, family: 'cpu' }],
  },
  'a node dies, with the pods of several services': {
    system: { ...SPREAD, faults: [{ in: NODE, down: true }] },
    record: (r) => readiness(r, step(1, 0)),
    incidents: [{ cause: NODE, reason: 'node-not-ready', severity: 'critical' }],
  },
  'a dead node is taken out of the cluster': {
    minutes: 45,
    record: (r) => readiness(r, (at) => (at < ONSET + 5 ? Number(at < ONSET) : undefined)),
    incidents: [{ cause: NODE, resolved: true }],
  },
  'a new node takes two minutes to be ready': {
    record: (r) => readiness(r, (at) => (at < ONSET ? undefined : Number(at > ONSET + 2))),
    incidents: [],
  },
  'the root disk runs out of inodes, with space left': {
    record(r) {
      r.gauge('node_filesystem_files_free', rootDisk, ramp(3e6, 0, 3))
      r.gauge('node_filesystem_files', rootDisk, 5e6)
      r.gauge('node_filesystem_avail_bytes', rootDisk, 5e10)
      r.gauge('node_filesystem_size_bytes', rootDisk, 8e10)
    },
    incidents: [{ cause: NODE, reason: 'disk-full', quotes: 'inodes' }],
  },
  'the autoscaler removes a node that it has emptied': {
    record(r) {
      const untilRemoved = (curve: Curve) => (at: number) => (at < ONSET + 2 ? curve(at) : undefined)
      r.gauge('kube_node_spec_unschedulable', kubeState({ node: NODE }), untilRemoved(step(0, 1, since(ONSET - 1))))
      r.gauge('up', exporter, untilRemoved(step(1, 0)))
      readiness(r, untilRemoved(step(1, 0)))
    },
    incidents: [],
    tolerates: ['node-exporter', NODE],
  },
}
