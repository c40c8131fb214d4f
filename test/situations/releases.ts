import { lasting, ONSET, step } from './curves.js'
import { cadvisor, kubeState, podOf, podsOf, replicaSetOf, sdk, target } from './labels.js'
import type { Recorder } from './recorder.js'
import type { Situations } from './situation.js'

const [OLD, NEW] = [podsOf('trips', 3), podsOf('trips', 3, 2)]
/** One pod is replaced each minute. */
const rolling = (from: number) => (at: number) => OLD.map((old, copy) => (at >= from + copy ? NEW[copy] : old))
const deployment = kubeState({ deployment: 'trips' })

const scaledUp = (r: Recorder, at: number, replicas: number) =>
  r.kubernetesEvent(
    at,
    'Normal',
    'Deployment/trips',
    'ScalingReplicaSet',
    `Scaled up replica set ${replicaSetOf('trips', 2)} to ${replicas}`,
  )
const stopped = (r: Recorder, at: number, pod: string) =>
  r.kubernetesEvent(at, 'Normal', `Pod/${pod}`, 'Killing', 'Stopping container trips')

export const RELEASES: Situations = {
  'a healthy rollout, whose pods burn CPU as they start': {
    system: {
      signals: ['traces', 'logs', 'usage', 'counters'],
      pods: { trips: rolling(ONSET) },
      faults: NEW.map((pod, copy) => ({ in: pod, cores: 0.85, when: lasting(1, ONSET + copy) })),
    },
    record: (r) => r.event(ONSET - 0.3, 'trips', 'deploy', 'release 2.0.0'),
    incidents: [],
  },
  "a healthy rollout, in Kubernetes' events": {
    record(r) {
      for (const [copy, pod] of OLD.entries()) {
        scaledUp(r, ONSET + copy, copy + 1)
        stopped(r, ONSET + copy + 0.4, pod)
      }
    },
    incidents: [],
  },
  'a healthy rollout empties the old ReplicaSet': {
    record(r) {
      const of = (release: number) => kubeState({ replicaset: replicaSetOf('trips', release) })
      r.gauge('kube_replicaset_status_ready_replicas', of(1), step(4, 0))
      r.gauge('kube_replicaset_status_ready_replicas', of(2), step(undefined, 4))
    },
    incidents: [],
  },
  'a new pod waits for a node, and fails its first probe': {
    record(r) {
      scaledUp(r, ONSET, 1)
      r.kubernetesEvent(ONSET + 0.1, 'Warning', `Pod/${NEW[0]}`, 'FailedScheduling', '0/4 nodes are available')
      r.kubernetesEvent(ONSET + 0.7, 'Warning', `Pod/${NEW[0]}`, 'Unhealthy', 'Readiness probe failed: EOF')
    },
    incidents: [],
  },
  'a canary fails half of its requests': {
    system: {
      load: 50,
      pods: { trips: (at) => (at < ONSET ? OLD : [...OLD, NEW[0]]) },
      faults: [{ in: NEW[0], share: 0.5, error: 'TypeError: rider.locale is undefined' }],
    },
    incidents: [{ cause: 'trips', reason: 'bad-deploy', resolved: false, quotes: '2.0.0', advises: 'Roll trips back' }],
  },
  'a bad release is rolled back': {
    minutes: ONSET + 10,
    system: {
      pods: { trips: (at) => (lasting(4)(at) ? NEW : OLD) },
      faults: NEW.map((pod) => ({ in: pod, share: 0.6, error: 'TypeError: rider.locale is undefined' })),
    },
    incidents: [{ cause: 'trips', reason: 'bad-deploy', resolved: true }],
  },
  'a release just before a database turns slow is innocent': {
    system: { pods: { trips: rolling(ONSET - 2) }, faults: [{ in: 'drivers-db', delayMs: 600 }] },
    record: (r) => r.event(ONSET - 2, 'trips', 'deploy', 'release 2.0.0'),
    incidents: [{ cause: 'drivers-db', reason: 'slow-query' }],
  },
  'a flag is switched, and requests fail': {
    system: { faults: [{ in: 'fares', share: 0.4, error: 'Error: multiplier is out of bounds' }] },
    record: (r) => r.event(ONSET - 0.2, 'fares', 'change', 'flag night-tariff switched on'),
    incidents: [{ cause: 'fares', reason: 'bad-configuration', quotes: 'night-tariff', advises: 'Undo' }],
  },
  "a release's image cannot be pulled": {
    record(r) {
      scaledUp(r, ONSET, 1)
      for (let at = ONSET + 0.2; at < r.minutes; at++) {
        r.kubernetesEvent(at, 'Warning', `Pod/${NEW[0]}`, 'Failed', 'Failed to pull image "trips:2.0.0": not found')
        r.kubernetesEvent(at + 0.2, 'Normal', `Pod/${NEW[0]}`, 'BackOff', 'Back-off pulling image "trips:2.0.0"')
      }
    },
    incidents: [{ cause: 'trips', reason: 'image-not-found', resolved: false, advises: 'image' }],
  },
  'the autoscaler halves a service': {
    system: { pods: { trips: (at) => podsOf('trips', at < ONSET ? 6 : 3) } },
    record(r) {
      r.kubernetesEvent(ONSET, 'Normal', 'HorizontalPodAutoscaler/trips', 'SuccessfulRescale', 'New size: 3')
      for (const pod of podsOf('trips', 6).slice(3)) stopped(r, ONSET, pod)
    },
    incidents: [],
  },
  'a Deployment grows, and its new pods take a minute to start': {
    record(r) {
      r.gauge('kube_deployment_spec_replicas', deployment, step(2, 9))
      r.gauge('kube_deployment_status_replicas_available', deployment, (at) => (at < ONSET + 1.2 ? 2 : 9))
      r.gauge('kube_deployment_status_replicas_unavailable', deployment, step(0, 7, lasting(1.2)))
    },
    incidents: [],
  },
  'a Deployment is scaled to zero on purpose': {
    system: { signals: ['usage'], faults: [{ in: 'trips', down: true }] },
    record(r) {
      r.gauge('kube_deployment_spec_replicas', deployment, step(2, 0))
      r.gauge('kube_deployment_status_replicas_available', deployment, step(2, 0))
    },
    incidents: [],
  },
  'a pod becomes ready': {
    record(r) {
      r.gauge('kube_pod_status_ready', kubeState({ pod: OLD[0], condition: 'true' }), step(0, 1))
      r.gauge('kube_pod_status_ready', kubeState({ pod: OLD[0], condition: 'false' }), step(1, 0))
    },
    incidents: [],
  },
  'an idle pod restarts once': {
    record: (r) => r.event(ONSET, 'digest', 'restart', 'container restarted', podOf('digest')),
    incidents: [],
    tolerates: ['digest'],
  },
  'a Job runs, and finishes': {
    minutes: ONSET + 10,
    record(r) {
      const pod = 'payouts-28487520-w6n2b'
      const container = kubeState({ pod, container: 'payouts' })
      const running = (at: number) => (at < ONSET ? undefined : Number(lasting(4)(at)))
      r.counter('container_cpu_usage_seconds_total', cadvisor('payouts', pod), step(undefined, 1.8, lasting(4)))
      r.gauge('kube_pod_status_ready', kubeState({ pod, condition: 'true' }), running)
      r.gauge('kube_pod_container_status_ready', container, running)
      const finished = (at: number) => (running(at) === 0 ? 1 : undefined)
      r.gauge('kube_pod_container_status_terminated_reason', { ...container, reason: 'Completed' }, finished)
    },
    incidents: [],
  },
  'a run of a CronJob fails': {
    record(r) {
      r.gauge('kube_job_failed', kubeState({ job_name: 'payouts-28487520', condition: 'true' }), step(undefined, 1))
      r.gauge('kube_job_status_failed', kubeState({ job_name: 'payouts-28487520' }), step(undefined, 4))
    },
    incidents: [{ cause: 'payouts', reason: 'job-failed' }],
  },
  'pods miss a scrape as they start and stop in a healthy rollout': {
    record(r) {
      for (const copy of OLD.keys()) {
        const swap = ONSET + copy
        r.gauge('up', target('trips', OLD[copy]), (at) => (at < swap + 1 ? Number(at < swap) : undefined))
        r.gauge('up', target('trips', NEW[copy]), (at) => (at < swap - 1 ? undefined : Number(at >= swap)))
      }
    },
    incidents: [],
  },
  'a release renames its operation and rewords its lines': {
    record(r) {
      for (const at of r.moments(40)) {
        const [pod, name, line] =
          at < ONSET ? [OLD[0], 'HTTP GET', 'found a trip'] : [NEW[0], 'GET /trips', 'lookup done']
        r.span(sdk('trips', pod), { name, kind: 'server', at, ms: r.jitter(20) })
        r.log(sdk('trips', pod), at, 'INFO', line)
      }
    },
    incidents: [],
  },
  'a release sends what its callee refuses': {
    system: { pods: { trips: (at) => (at < ONSET ? OLD : NEW) }, faults: [{ in: 'fares', status: 400 }] },
    incidents: [{ cause: 'trips', severity: 'critical' }],
  },
  'a release removes a route, and every call to it gets 404': {
    system: { pods: { trips: (at) => (at < ONSET ? OLD : NEW) }, faults: [{ in: 'trips', status: 404 }] },
    incidents: [{ cause: 'trips', reason: 'bad-deploy', severity: 'critical' }],
  },
  'a release that was rolled back before the trouble is not cited': {
    system: {
      calls: { gateway: ['trips'], trips: [] },
      pods: { trips: (at) => (lasting(2, ONSET - 4)(at) ? NEW : OLD) },
      faults: [{ in: 'trips', share: 0.6, error: 'Error: no route for this trip' }],
    },
    incidents: [{ cause: 'trips', reason: 'requests-failing', omits: '2.0.0' }],
  },
}
