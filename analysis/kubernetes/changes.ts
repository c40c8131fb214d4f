import type { ClusterObject, ObjectOf, Template } from '../../schemas/cluster-objects.js'
import type { Labels } from '../../schemas/cluster-pod.js'
import { resourceOf } from '../../schemas/resource.js'
import type { EventRecord } from '../../schemas/telemetry.js'
import { unique } from '../collections.js'
import type { Cluster } from './cluster.js'
import { configMapReferences } from './config-maps.js'
import { spellList } from './finding.js'
import { type Controller, conditionOf, containersOf, createdMs, msOf, revisionOf } from './objects.js'
import { spellLabels } from './selectors.js'
import { isController, type Workload } from './workloads.js'

const MAX_DIFFERENCES = 6
const MAX_VALUE_CHARS = 120

/** Something that was done to a workload. */
export interface Change {
  workload: Pick<Workload, 'name' | 'namespace'>
  kind: 'deploy' | 'rollback' | 'change'
  text: string
  atMs: number
}

export function changeRecord({ workload, kind, text, atMs }: Change, environment: string): EventRecord {
  const resource = resourceOf({ environment, service: workload.name, namespace: workload.namespace })
  return { signal: 'event', timeUs: atMs * 1000, resource, kind, text }
}

const short = (value: string): string =>
  value.length > MAX_VALUE_CHARS ? `${value.slice(0, MAX_VALUE_CHARS)}…` : value

/** The settings of a template, each under the name that a person would use for it. */
function settingsOf({ metadata, spec }: Template): Labels {
  const { containers, initContainers, ...rest } = spec
  const settings: Labels = {}
  const put = (name: string, value: unknown): void => {
    const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '')
    if (!['', '[]', '{}'].includes(text)) settings[name] = text
  }
  for (const { name, env, resources, ...others } of containersOf(spec)) {
    const prefix = containers.length + initContainers.length > 1 ? `${name} ` : ''
    for (const [field, value] of Object.entries(others)) put(prefix + field, value)
    for (const variable of env) put(`${prefix}env ${variable.name}`, variable.value ?? variable.valueFrom)
    for (const [resource, amount] of Object.entries(resources.limits)) put(`${prefix}${resource} limit`, amount)
    for (const [resource, amount] of Object.entries(resources.requests)) put(`${prefix}${resource} request`, amount)
  }
  for (const [field, value] of Object.entries(rest)) put(field, value)
  put('restartedAt', metadata.annotations['kubectl.kubernetes.io/restartedAt'])
  return settings
}

/** Of a file, only the lines that differ are shown. */
function spellDifference(name: string, before?: string, after?: string): string {
  if (before === undefined) return `${name} set to ${short(after?.split('\n')[0] ?? '')}`
  if (after === undefined) return `${name} removed`
  if (!`${before}${after}`.includes('\n')) return `${name} ${short(before)} → ${short(after)}`
  const [old, now] = [before.split('\n'), after.split('\n')]
  const start = old.findIndex((line, index) => line !== now[index])
  const shared = start < 0 ? old.length : start
  for (const lines of [old, now]) lines.splice(0, shared)
  while (old.length && old.at(-1) === now.at(-1)) for (const lines of [old, now]) lines.pop()
  const spell = (lines: string[]): string => `“${short(lines.map((line) => line.trim()).join(' ⏎ '))}”`
  return `${name} ${spell(old)} → ${spell(now)}`
}

function differences(before: Labels, after: Labels): string[] {
  const names = unique([...Object.keys(after), ...Object.keys(before)]).filter((name) => before[name] !== after[name])
  return names.map((name) => spellDifference(name, before[name], after[name]))
}

function rollout(
  workload: Change['workload'],
  before: Controller,
  after: Controller,
  isRollback: boolean,
  atMs: number,
): Change[] {
  const changed = differences(settingsOf(before.spec.template), settingsOf(after.spec.template))
  if (!changed.length) return []
  const text = `${isRollback ? 'rolled back' : 'rolled out'}: ${spellList(changed, MAX_DIFFERENCES)}`
  return [{ workload, kind: isRollback ? 'rollback' : 'deploy', text, atMs }]
}

/** The rollouts that a snapshot's ReplicaSets record. */
export function pastRollouts(cluster: Cluster): Change[] {
  return cluster.workloads.flatMap((workload) => {
    const sets = workload.controllers
      .filter(({ kind }) => kind === 'ReplicaSet')
      .sort((a, b) => revisionOf(a) - revisionOf(b))
    return sets.flatMap((set, index) => {
      const before = sets[index - 1]
      if (!before) return []
      // A rollback uses an old ReplicaSet again, so only its pods or the Deployment tell when.
      if (createdMs(set) >= createdMs(before)) return rollout(workload, before, set, false, createdMs(set))
      const pods = workload.pods.filter(({ metadata }) => metadata.ownerReferences[0]?.name === set.metadata.name)
      const startedMs = Math.min(...pods.map(createdMs).filter((timeMs) => timeMs > createdMs(before)))
      const atMs = Number.isFinite(startedMs)
        ? startedMs
        : msOf(conditionOf(workload.object, 'Progressing')?.lastUpdateTime)
      return set === sets.at(-1) ? rollout(workload, before, set, true, atMs) : []
    })
  })
}

function usersOf({ metadata: { name, namespace } }: ObjectOf<'ConfigMap'>, cluster: Cluster): Workload[] {
  return cluster
    .workloadsIn(namespace)
    .filter(({ spec }) => configMapReferences(spec).some((reference) => reference.name === name))
}

const serviceSettings = ({ spec }: ObjectOf<'Service'>): Labels => ({
  selector: spellLabels(spec.selector),
  ports: spec.ports.map(({ port, targetPort = port, protocol }) => `${port}:${targetPort}/${protocol}`).join(' '),
})

/** What a watch saw done to an object. `earlier` gives the cluster as it was, and is called only when it is needed. */
export function changesBetween(
  before: ClusterObject,
  after: ClusterObject,
  atMs: number,
  earlier: () => Cluster,
): Change[] {
  const { name, namespace } = after.metadata
  const edited = (changed: string[], workloads: () => Workload[]): Change[] => {
    const text = `${after.kind} ${name} changed: ${spellList(changed, MAX_DIFFERENCES)}`
    return changed.length ? workloads().map((workload) => ({ workload, kind: 'change', text, atMs })) : []
  }
  if (before.kind === 'ConfigMap' && after.kind === 'ConfigMap')
    return edited(differences(before.data, after.data), () => usersOf(after, earlier()))
  if (before.kind === 'Service' && after.kind === 'Service') {
    return edited(differences(serviceSettings(before), serviceSettings(after)), () => earlier().backendsOf(before))
  }
  if (!isController(before) || !isController(after) || after.kind === 'ReplicaSet' || after.kind === 'Job') return []
  const now = settingsOf(after.spec.template)
  if (!differences(settingsOf(before.spec.template), now).length) return []
  const isRollback = (earlier().workloadNamed(name, namespace)?.controllers ?? []).some(
    (set) =>
      set.kind === 'ReplicaSet' &&
      revisionOf(set) < revisionOf(before) &&
      !differences(settingsOf(set.spec.template), now).length,
  )
  return rollout({ name, namespace }, before, after, isRollback, atMs)
}
