import { deploymentOf } from '../../schemas/resource.js'
import type { EventRow, PlacementRow } from '../../schemas/summary.js'
import { best, groupBy, unique } from '../collections.js'
import { keyOf } from '../summaries/merge.js'
import type { Role } from './roles.js'
import { CLUSTER, presenceKey, type Sheet } from './sheet.js'

const AMOUNT = { modality: 'event', scale: 'amount', unit: '' } as const
/** Scaling is not among them: it is the cluster's answer to load, and no change to what runs. */
const EVENT_ROLES: Partial<Record<EventRow['kind'], Role>> = {
  deploy: 'deploy',
  rollback: 'rollback',
  change: 'change',
  restart: 'restarts',
  oom: 'oom',
  alert: 'alert',
}

/** The stated version, or else the ReplicaSet, which changes with each rollout too. */
const revisionOf = ({ version, instance }: Pick<PlacementRow, 'version' | 'instance'>): string =>
  version || (deploymentOf(instance) ? instance.slice(0, instance.lastIndexOf('-')) : '')

function addPlacements(sheet: Sheet): void {
  const { window, directory } = sheet
  const listed = (window.cluster?.pods ?? []).map(({ name, workload, ...pod }) => {
    return { ...pod, service: workload, cluster: '', instance: name, version: '' }
  })
  const rows = [...window.placements, ...listed].filter(
    (row) => row.service && (row.instance || row.node || row.version),
  )
  // One pod may be reported several times, each with a part of what is known of it.
  const pods = [
    ...groupBy(rows, (row) => keyOf(directory.workload(row), row.instance, row.instance ? '' : row.version)).values(),
  ].map((same) => {
    const first = same[0] as PlacementRow
    const stated = (field: 'node' | 'version'): string => same.find((row) => row[field])?.[field] ?? ''
    const revision = revisionOf({ instance: first.instance, version: stated('version') })
    return {
      entity: directory.workload(first),
      instance: first.instance,
      node: stated('node'),
      revision,
      isVersion: stated('version') !== '',
    }
  })
  for (const same of groupBy(pods, (pod) => keyOf(pod.entity, pod.node, pod.revision)).values()) {
    const { entity, node, revision, isVersion } = same[0] as (typeof pods)[number]
    sheet.add(
      {
        ...AMOUNT,
        entity,
        role: 'placement',
        name: isVersion ? 'version' : 'ReplicaSet',
        node: node && directory.place('node', node),
        revision,
      },
      { value: same.length, count: 0, pods: same.map(({ instance }) => ({ instance, value: 1, count: 0 })) },
      keyOf(node, revision),
    )
  }
}

function addEvents(sheet: Sheet): void {
  const { window, directory } = sheet
  const entityOf = (row: EventRow): string =>
    row.service ? directory.workload(row) : directory.place('node', row.node)
  const events = window.events.filter((row) => row.service || row.node)
  for (const rows of groupBy(events, (row) => keyOf(entityOf(row), row.kind)).values()) {
    const first = best(rows, (row) => -row.timeUs) as EventRow
    const role = EVENT_ROLES[first.kind]
    if (!role) continue
    const pods = unique(rows.map((row) => row.instance)).map((instance) => ({ instance, value: 1, count: 0 }))
    sheet.add(
      { ...AMOUNT, entity: entityOf(first), role, name: first.kind, whole: presenceKey('event') },
      { value: rows.length, count: 0, pods, atMs: Math.floor(first.timeUs / 1000), sample: first.text },
    )
  }
}

function addClusterFaults(sheet: Sheet): void {
  const { window, directory } = sheet
  if (!window.cluster) return
  const whole = sheet.addWhole('event', '', CLUSTER, 1)
  for (const [place, fault] of window.cluster.faults.entries()) {
    const { kind, component, namespace, reason } = fault
    const entity =
      kind === 'workload' ? directory.workload({ service: component, namespace }) : directory.place(kind, component)
    const affected = fault.affected.map((each) => ({
      ...each,
      name: directory.workload({ ...each, service: each.name }),
    }))
    // The value keeps the audit's order, among faults that are equally likely.
    const value = Math.max(0.01, fault.confidence - place / 1000)
    sheet.add(
      { ...AMOUNT, entity, role: 'cluster-fault', name: reason, reason, whole },
      { value, count: 0, fault: { ...fault, affected } },
    )
  }
}

const LATENESS = {
  late: (seconds: number): string => `came up to ${seconds} s late, or from a clock that is behind`,
  future: (seconds: number): string => `were dated up to ${seconds} s in the future, so its clock is ahead`,
  dropped: (): string => 'were over its share of a limit',
}

function addLosses(sheet: Sheet): void {
  const { window, directory } = sheet
  const whole = presenceKey('event')
  sheet.add({ ...AMOUNT, entity: '', role: 'late-records', name: '', whole }, { value: window.lateRecords, count: 0 })
  sheet.add(
    { ...AMOUNT, entity: '', role: 'dropped-records', name: '', whole },
    { value: window.droppedRecords, count: 0 },
  )
  for (const sender of window.lateSenders.filter(({ service }) => service)) {
    const sample = `${sender.records} of its records ${LATENESS[sender.reason](Math.round(sender.offsetMs / 1000))}`
    sheet.add(
      { ...AMOUNT, entity: directory.workload(sender), role: 'missing-telemetry', name: sender.reason, whole },
      { value: sender.records, count: 0, sample },
    )
  }
}

/** Whether each entity sent metrics, in the windows in which anybody did. */
function addReporting(sheet: Sheet): void {
  const senders = sheet.observations.filter(({ signal }) => signal.modality === 'metric' && !signal.caller)
  const whole = presenceKey('metric')
  for (const entity of unique(senders.map(({ signal }) => signal.entity)).filter(Boolean)) {
    sheet.add(
      {
        modality: 'metric',
        entity,
        role: 'reporting',
        name: 'metrics',
        scale: 'share',
        unit: 'share',
        harmful: 'down',
        whole,
      },
      { value: 1, count: 1 },
    )
  }
}

/** Events, the cluster's faults, where pods run, and which telemetry the window has. Call it after the metrics. */
export function addContext(sheet: Sheet): void {
  const { metrics, operations, logs } = sheet.window
  addReporting(sheet)
  sheet.addWhole('event', '', '', 1)
  if (metrics.length) sheet.addWhole('metric', '', '', 1)
  if (operations.length) sheet.addWhole('trace', '', '', 1)
  if (logs.length) sheet.addWhole('log', '', '', 1)
  addPlacements(sheet)
  addEvents(sheet)
  addClusterFaults(sheet)
  addLosses(sheet)
}
