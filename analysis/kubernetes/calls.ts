import { best, groupBy, unique } from '../collections.js'
import { calleesOf, callersOf } from './addresses.js'
import type { Cluster } from './cluster.js'
import { checkClusterDns } from './dns.js'
import { type Finding, fact, kubectl, ofNode, ofWorkload, spellList } from './finding.js'
import { explainComplaint, isDatastore } from './log-causes.js'
import { type Complaint, type ComplaintKind, complaintsOf, logFact } from './logs.js'
import { networkStep } from './nodes.js'
import { isReady } from './objects.js'
import type { Workload } from './workloads.js'

// What the logs show of workloads whose pods are all ready.

const MIN_LINES = 3
const MANY_LINES = 10
const TELLING: ComplaintKind[] = [
  'connections',
  'credentials',
  'read-only',
  'rbac',
  'mesh',
  'files',
  'disk',
  'heap',
  'certificate',
  'permission',
  'port',
]

const base = ({ workload, firstMs }: Complaint) => ({
  subject: ofWorkload(workload),
  victims: [workload],
  sinceMs: firstMs,
})

/** Who made the failed call. A caller often logs an error that one of its callees passed on. */
function diallerOf({ workload, service, line }: Complaint, cluster: Cluster): Workload {
  const callers = service ? callersOf([service], cluster) : []
  const wasPassedOn = line.split('rpc error').length > 2 || !callers.includes(workload)
  return (wasPassedOn && calleesOf(workload, cluster).find((callee) => callers.includes(callee))) || workload
}

function nodeOf({ pods }: Workload): string | undefined {
  const nodes = unique(pods.filter(isReady).map(({ spec }) => spec.nodeName))
  return nodes.length === 1 ? nodes[0] : undefined
}

/** A ready Service refuses or answers at once. When connecting times out, the caller's node has no rules for it. */
function checkNodeNetworks(complaints: Complaint[], cluster: Cluster): Finding[] {
  const timeouts = complaints.filter(
    ({ kind, service }) => kind === 'connect-timeout' && (!service || cluster.backendOf(service)?.ready),
  )
  const byNode = groupBy(timeouts, (complaint) => nodeOf(diallerOf(complaint, cluster)))
  return [...byNode].flatMap(([name, own]): Finding[] => {
    const node = cluster.get('Node', '', name ?? '')
    const services = unique(own.flatMap(({ service }) => service?.metadata.name ?? []))
    if (!name || !node || !services.length) return []
    const victims = unique(own.map((complaint) => diallerOf(complaint, cluster)))
    const callers = spellList(victims.map((victim) => victim.name))
    const isWide = byNode.size === 1 && services.length > 1 && victims.length > 1
    return [
      {
        subject: ofNode(name),
        reason: 'node-networking',
        confidence: isWide ? 0.7 : services.length + victims.length > 2 ? 0.55 : 0.45,
        facts: [
          fact(
            node,
            'pods',
            `runs ${callers}, whose connections to ${spellList(services)} time out although the pods there are ready`,
          ),
          ...own.slice(0, 2).map(logFact),
        ],
        nextSteps: [
          networkStep(name),
          `On ${name}, see whether the Service has rules: iptables-save | grep ${services[0]}, or ipvsadm -Ln`,
        ],
        sinceMs: Math.min(...own.map(({ firstMs }) => firstMs)),
        victims,
        isOutage: true,
      },
    ]
  })
}

/** The callees that others fail to reach, apart from those that in turn fail to reach one. */
function checkCallees(complaints: Complaint[], cluster: Cluster): Finding[] {
  const failed = complaints.filter(
    ({ kind, service }) => service && ['refused', 'connect-timeout', 'timeout'].includes(kind),
  )
  const byCallee = groupBy(failed, ({ service }) => service && cluster.backendOf(service))
  return [...byCallee].flatMap(([callee, own]): Finding[] => {
    const worst = best(own, ({ recent }) => recent)
    if (!callee || !worst || failed.some((each) => each.workload === callee && !own.includes(each))) return []
    const victims = unique(own.map((complaint) => diallerOf(complaint, cluster)))
    const nodes = unique(victims.map(nodeOf))
    return [
      {
        ...base(worst),
        subject: ofWorkload(callee),
        reason: 'not-answering',
        confidence: nodes.length > 1 ? 0.55 : 0.4,
        facts: own.slice(0, 2).map(logFact),
        nextSteps: [`See whether it listens on its port, and on every interface: ${kubectl('logs', callee.object)}`],
        victims,
        mayBeSymptom: true,
      },
    ]
  })
}

function checkOwnLog(complaint: Complaint, cluster: Cluster): Finding[] {
  const { workload, kind, recent } = complaint
  // A database logs each client that it turns away.
  if (!TELLING.includes(kind) || (kind === 'credentials' && isDatastore(workload))) return []
  const explained = recent > 0 || complaint.count >= MANY_LINES ? explainComplaint(complaint, cluster) : undefined
  // Applications also say "permission denied" of their users.
  const confidence = recent < MIN_LINES ? 0.3 : recent < MANY_LINES || kind === 'permission' ? 0.5 : 0.68
  return explained ? [{ ...base(complaint), ...explained, confidence }] : []
}

/** The last resort: of the workloads that log many errors, the one that calls none of the others. */
function checkErrors(complaints: Complaint[], cluster: Cluster): Finding[] {
  const errors = complaints.filter(({ kind, recent }) => kind === 'error' && recent >= MANY_LINES)
  const erring = errors.map(({ workload }) => workload)
  const deepest = errors.filter(
    ({ workload }) => !calleesOf(workload, cluster).some((callee) => erring.includes(callee)),
  )
  const worst = best(deepest, ({ recent }) => recent)
  if (!worst) return []
  const nextSteps = [kubectl('logs', worst.workload.object)]
  return [
    {
      ...base(worst),
      reason: 'application-errors',
      confidence: 0.2,
      facts: [logFact(worst)],
      nextSteps,
      mayBeSymptom: true,
    },
  ]
}

export function checkCalls(cluster: Cluster): Finding[] {
  const all = cluster.workloads.filter(({ ready }) => ready > 0).flatMap((workload) => complaintsOf(workload, cluster))
  const complaints = all.filter(({ recent }) => recent >= MIN_LINES)
  return [
    ...checkClusterDns(cluster),
    ...all.flatMap((complaint) => checkOwnLog(complaint, cluster)),
    ...checkNodeNetworks(complaints, cluster),
    ...checkCallees(complaints, cluster),
    ...checkErrors(complaints, cluster),
  ]
}
