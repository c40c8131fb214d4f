import { addressesOf } from './addresses.js'
import type { Cluster } from './cluster.js'
import { type Fact, type Finding, fact, kubectl, ofWorkload, type PodFinding, undoStep } from './finding.js'
import { complaintsOf, currentComplaints, logFact } from './logs.js'
import type { Workload } from './workloads.js'

export const isClusterDns = ({ name }: Workload): boolean =>
  /^(coredns|kube-dns|rke2-coredns.*|dns-default)$/.test(name)

/** The setting that takes a workload's lookups away from the cluster's DNS, if one does. */
function bypass({ object, spec }: Workload, cluster: Cluster): Fact | undefined {
  const { dnsPolicy, dnsConfig, hostNetwork } = spec
  if (dnsPolicy === 'None') {
    const servers = dnsConfig?.nameservers ?? []
    // NodeLocal DNSCache listens on a link-local address.
    const isClusters = servers.some((ip) => cluster.serviceWithIp(ip) || ip.startsWith('169.254.'))
    if (!isClusters)
      return fact(
        object,
        'dnsPolicy',
        `has dnsPolicy None with the nameserver ${servers.join(', ')}, so it does not ask the cluster's DNS`,
      )
    return dnsConfig?.searches.length
      ? undefined
      : fact(object, 'dnsConfig.searches', 'has dnsPolicy None and no search domains, so short names do not resolve')
  }
  if (dnsPolicy === 'Default')
    return fact(object, 'dnsPolicy', "has dnsPolicy Default, so it asks its node's resolver, which knows no Services")
  if (hostNetwork && dnsPolicy === 'ClusterFirst') {
    return fact(
      object,
      'dnsPolicy',
      "has hostNetwork without dnsPolicy ClusterFirstWithHostNet, so it asks its node's resolver",
    )
  }
  return undefined
}

/** A workload that needs the names of Services, and whose settings keep it from resolving them. */
export function checkDnsSettings(workload: Workload, cluster: Cluster): PodFinding | undefined {
  const setting = isClusterDns(workload) ? undefined : bypass(workload, cluster)
  if (!setting) return undefined
  const failed = complaintsOf(workload, cluster).find(({ kind }) => kind === 'dns')
  const needed = addressesOf(workload, cluster).find(({ service, name }) => service && name)
  if (!failed && !needed) return undefined
  const symptoms = [
    ...(failed ? [logFact(failed)] : []),
    ...(needed
      ? [fact(needed.source, `env.${needed.variable}`, `names the Service ${needed.name} in ${needed.variable}`)]
      : []),
  ]
  const policy = workload.spec.hostNetwork ? 'ClusterFirstWithHostNet' : 'ClusterFirst'
  return {
    reason: 'dns-failure',
    confidence: failed ? 0.94 : workload.ready < workload.desired ? 0.85 : 0.5,
    facts: [setting, ...symptoms],
    nextSteps: [
      `Set dnsPolicy to ${policy}, and remove dnsConfig: ${kubectl('edit', workload.object)}`,
      ...undoStep(workload),
    ],
  }
}

const NO_ANSWER = /timeout|timed out|refused|misbehaving|EAI_AGAIN|Temporary failure|SERVFAIL/i

/** Lookups that get no answer, in several workloads with ordinary settings. "No such host" is an answer. */
export function checkClusterDns(cluster: Cluster): Finding[] {
  const failures = cluster.workloads
    .filter((workload) => !bypass(workload, cluster))
    .flatMap(
      (workload) =>
        currentComplaints(workload, cluster).find(({ kind, line }) => kind === 'dns' && NO_ANSWER.test(line)) ?? [],
    )
  if (failures.length < 2) return []
  return [
    {
      subject: ofWorkload(cluster.workloads.find(isClusterDns) ?? { name: 'coredns', namespace: 'kube-system' }),
      reason: 'dns-failure',
      confidence: failures.length > 2 ? 0.75 : 0.55,
      facts: failures.slice(0, 3).map(logFact),
      nextSteps: [
        "Check the cluster's DNS: kubectl -n kube-system get pods -l k8s-app=kube-dns; kubectl -n kube-system logs -l k8s-app=kube-dns",
      ],
      sinceMs: Math.min(...failures.map(({ firstMs }) => firstMs)),
      victims: failures.map(({ workload }) => workload),
      isOutage: true,
    },
  ]
}
