import type { ObjectOf } from '../../schemas/cluster-objects.js'
import type { Cluster } from './cluster.js'
import { type Fact, type Finding, fact, kubectl, ofNamespace } from './finding.js'
import { podAmount, quantity } from './quantity.js'
import type { Workload } from './workloads.js'

/** A resource of a quota that has no room for what was asked. */
export interface Shortage {
  quota: ObjectOf<'ResourceQuota'>
  resource: string
}

/** `wanted` gives how much of a quota's resource the new object would take. */
export function shortageIn(
  cluster: Cluster,
  namespace: string,
  wanted: (resource: string) => number,
): Shortage | undefined {
  for (const quota of cluster.all('ResourceQuota', namespace)) {
    for (const [resource, hard] of Object.entries(quota.spec.hard)) {
      const amount = wanted(resource)
      const excess = quantity(quota.status.used[resource]) + amount - quantity(hard)
      if (amount > 0 && excess > 1e-9) return { quota, resource }
    }
  }
  return undefined
}

export function podCharge({ spec }: Workload): (resource: string) => number {
  return (resource) => {
    if (resource === 'pods' || resource === 'count/pods') return 1
    return podAmount(
      spec,
      resource.replace(/^(requests|limits)\./, ''),
      resource.startsWith('limits.') ? 'limits' : 'requests',
    )
  }
}

/** The charge for one more object that a quota counts, given the plural of its kind. */
export function countCharge(plural: string): (resource: string) => number {
  return (resource) =>
    Number(resource === plural || resource === `count/${plural}` || resource.endsWith(`.io/${plural}`))
}

export function quotaFinding(
  { quota, resource }: Shortage,
  symptoms: Fact[],
  confidence: number,
): Omit<Finding, 'sinceMs' | 'victims'> {
  const used = quota.status.used[resource] ?? '0'
  return {
    subject: ofNamespace(quota.metadata.namespace),
    reason: 'quota-exceeded',
    confidence,
    facts: [
      fact(quota, `spec.hard.${resource}`, `limits ${resource} to ${quota.spec.hard[resource]}, with ${used} in use`),
      ...symptoms,
    ],
    nextSteps: [
      `Raise the limit on ${resource}, or free some of it: ${kubectl('edit', quota)}`,
      `See what is charged to it: ${kubectl('describe', quota)}`,
    ],
  }
}
