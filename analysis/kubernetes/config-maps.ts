import type { PodSpec } from '../../schemas/cluster-pod.js'
import { best } from '../collections.js'
import type { Cluster } from './cluster.js'
import { type Finding, fact, kubectl, spellDuration } from './finding.js'
import { containersOf, createdMs, HOUR, MINUTE, updatedMs } from './objects.js'
import type { Workload } from './workloads.js'

/** The ConfigMaps that a pod mounts or takes variables from. */
export function configMapReferences(spec: PodSpec): { name: string; optional?: boolean }[] {
  return [
    ...spec.volumes.map(({ configMap }) => configMap),
    ...containersOf(spec).flatMap(({ env, envFrom }) => [
      ...env.map(({ valueFrom }) => valueFrom?.configMapKeyRef),
      ...envFrom.map(({ configMapRef }) => configMapRef),
    ]),
  ].flatMap((reference) => reference ?? [])
}

/** The ConfigMap that was written last, if that was within the hour and after the workload was first deployed. */
export function editedConfig(workload: Workload, cluster: Cluster): Pick<Finding, 'facts' | 'nextSteps'> {
  const { object, spec, namespace } = workload
  const used = configMapReferences(spec).flatMap(({ name }) => cluster.get('ConfigMap', namespace, name) ?? [])
  const edited = best(used, updatedMs)
  const ageMs = edited ? cluster.ageOf(updatedMs(edited)) : HOUR
  if (!edited || ageMs >= HOUR || updatedMs(edited) < createdMs(object) + MINUTE) return { facts: [], nextSteps: [] }
  return {
    facts: [fact(edited, 'data', `was changed ${spellDuration(ageMs)} ago, and ${workload.name} reads it`)],
    nextSteps: [
      `Correct or revert it, then restart: ${kubectl('edit', edited)}; ${kubectl('rollout restart', object)}`,
    ],
  }
}
