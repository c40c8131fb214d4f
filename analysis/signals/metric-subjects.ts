import { serviceOfPod } from '../../schemas/resource.js'
import type { MetricRow } from '../../schemas/summary.js'
import { type Meaning, underscored } from '../catalogue/catalogue.js'
import type { Directory } from '../entities/directory.js'

/** Whom a series describes. */
export interface Subject {
  entity: string
  caller?: string
  /** The pod, where the series is of one pod of `entity`. */
  instance: string
}

const CALLER_LABEL = /^(caller|client|source|src|from|downstream)(_(service|workload|app|name))*$/
const CALLEE_LABEL = /^(callee|server|destination|dest|dst|to|target|upstream|peer)(_(service|workload|app|name))*$/
const CALL_SEPARATOR = /\s*(?:->|→|=>|[_|>:])\s*/g
const REQUEST_ROLES = ['requests', 'latency', 'client-latency', 'success', 'errors', 'traffic']
/** A CronJob names each of its Jobs by the minute of its schedule. */
const CRON_RUN = /-\d{8}$/
const HOST_AND_PORT = /:\d+$/
/** What a mesh or a connector writes for an end that it cannot name. */
const NOBODY = ['unknown', 'user', 'PassthroughCluster', 'BlackHoleCluster']

function named({ labels }: Meaning, names: readonly string[] = []): string | undefined {
  return names.map((name) => labels.get(underscored(name))).find((value) => value && !NOBODY.includes(value))
}

function nodeOf(row: MetricRow, meaning: Meaning, directory: Directory): Subject | undefined {
  const scraped = meaning.guessed ? '' : row.instance.replace(HOST_AND_PORT, '') || row.service
  const name = named(meaning, meaning.namedBy) ?? (row.node || scraped)
  return name ? { entity: directory.place('node', name), instance: '' } : undefined
}

/** A claim's name usually holds its workload's, as in data-orders-db-0. */
function volumeOwner(row: MetricRow, claim: string, directory: Directory): string {
  const words = claim.split('-')
  const runs = words.flatMap((_, from) => words.slice(from).map((__, more) => words.slice(from, from + more + 1)))
  const owners = runs.sort((a, b) => b.length - a.length).map((run) => directory.known(run.join('-'), row.namespace))
  return owners.find(Boolean) ?? directory.workload({ ...row, service: serviceOfPod(claim) })
}

/** A label such as call="web_cart" that joins the names of two known services, one of them the sender. */
function joinedEnds(value: string, own: string, row: MetricRow, directory: Directory): [string, string] | undefined {
  for (const { index, 0: separator } of value.matchAll(CALL_SEPARATOR)) {
    const [caller, callee] = [value.slice(0, index), value.slice(index + separator.length)].map((name) =>
      directory.known(name, row.namespace),
    )
    if (caller && callee && (caller === own || callee === own)) return [caller, callee]
  }
  return undefined
}

function callOf(row: MetricRow, meaning: Meaning, own: string, directory: Directory): [string, string] | undefined {
  if (meaning.caller || meaning.callee) {
    const [from, to] = [named(meaning, meaning.caller), named(meaning, meaning.callee)]
    const callee = to ? directory.dialled(to, row) : own
    const isInbound = callee === own && !from
    return isInbound ? undefined : [from ? directory.workload({ service: from }) : own, callee]
  }
  if (!meaning.guessed || !REQUEST_ROLES.includes(meaning.role)) return undefined
  const labels = [...meaning.labels]
  const end = (pattern: RegExp): string | undefined =>
    labels.find(([name, value]) => pattern.test(name) && value && !NOBODY.includes(value))?.[1]
  const [from, to] = [end(CALLER_LABEL), end(CALLEE_LABEL)]
  const caller = from && (to ? directory.workload({ service: from }) : directory.known(from, row.namespace))
  const callee = to && (from ? directory.dialled(to, row) : directory.known(to, row.namespace))
  if (caller || callee) return [caller || own, callee || own]
  return labels.map(([, value]) => joinedEnds(value, own, row, directory)).find(Boolean)
}

/** Undefined for a series that describes nothing that can be blamed, such as a cgroup above the pods. */
export function subjectOf(row: MetricRow, meaning: Meaning, directory: Directory): Subject | undefined {
  const { about, labels } = meaning
  const name = named(meaning, meaning.namedBy)
  if (about === 'node') return nodeOf(row, meaning, directory)
  if (about === 'server')
    return { entity: directory.watchedBy({ ...row, service: row.service || row.node }, name), instance: row.instance }
  if (about === 'volume' && name) return { entity: volumeOwner(row, name, directory), instance: '' }
  if (about === 'workload' && name) return { entity: directory.dialled(name.replace(CRON_RUN, ''), row), instance: '' }
  if (about === 'pod' && name)
    return { entity: directory.workload({ ...row, service: serviceOfPod(name) }), instance: name }
  if (about === 'container' && labels.has('id') && (!row.instance || HOST_AND_PORT.test(row.instance))) {
    const container = labels.get('name')
    return container ? { entity: directory.workload({ service: container }), instance: '' } : undefined
  }
  if (!row.service) return nodeOf(row, meaning, directory)
  const own = directory.workload(row)
  const [caller, entity = own] = callOf(row, meaning, own, directory) ?? []
  return {
    entity,
    caller: caller === entity ? undefined : caller,
    instance: entity === own && about !== 'workload' ? row.instance : '',
  }
}
