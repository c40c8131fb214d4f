import type { ClusterObject } from '../../schemas/cluster-objects.js'
import type { ClusterFault } from '../../schemas/cluster-report.js'
import type { Cluster } from './cluster.js'
import type { Event, Pod } from './objects.js'
import type { Reason } from './reasons.js'
import type { Workload } from './workloads.js'

const MAX_QUOTE_CHARS = 320

export type Fact = ClusterFault['facts'][number]
export type Subject = Pick<ClusterFault, 'kind' | 'namespace' | 'component'>

/** What one check found. Findings about one subject become one fault. */
export interface Finding {
  subject: Subject
  reason: Reason
  confidence: number
  facts: Fact[]
  nextSteps: string[]
  sinceMs: number
  /** The workloads that suffer from it. */
  victims: Workload[]
  /** Calls fail although the pods may be ready. */
  isOutage?: boolean
  /** It may be only the effect of a fault in something that the subject calls. */
  mayBeSymptom?: boolean
  /** Findings with the same key have one cause, such as a registry. The oldest stands for them all. */
  sharedCause?: string
  /** Whose fault it is instead when several workloads have it, such as a cordoned node's. */
  ifWidespread?: Subject
}

/** A check of one pod. Unless it says otherwise, the pod's workload is the subject and the victim. */
export type PodFinding = Pick<Finding, 'reason' | 'confidence' | 'facts' | 'nextSteps'> & Partial<Finding>
export type PodCheck = (pod: Pod, workload: Workload, cluster: Cluster) => PodFinding | undefined

export function ofWorkload({ namespace, name }: Pick<Workload, 'namespace' | 'name'>): Subject {
  return { kind: 'workload', namespace, component: name }
}
export const ofNode = (name: string): Subject => ({ kind: 'node', namespace: '', component: name })
export const ofNamespace = (name: string): Subject => ({ kind: 'namespace', namespace: name, component: name })
export const subjectKey = ({ kind, namespace, component }: Subject): string => `${kind}/${namespace}/${component}`

/** `predicate` completes a sentence that begins with the object's kind and name. */
export function fact({ kind, metadata }: ClusterObject, field: string, predicate: string): Fact {
  const object = `${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`
  return { object, field, text: `${object} ${predicate}${/[.”]$/.test(predicate) ? '' : '.'}` }
}

/** Kubernetes and most runtimes put the deepest error last, so a long message loses its middle. */
export function quote(message: string): string {
  const text = message.replace(/\s+/g, ' ').trim()
  const half = MAX_QUOTE_CHARS / 2
  return `“${text.length > MAX_QUOTE_CHARS ? `${text.slice(0, half)} … ${text.slice(-half)}` : text}”`
}

export function eventFact(object: ClusterObject, { reason, message, count }: Event): Fact {
  return fact(
    object,
    `event ${reason}`,
    `has the event ${reason}${count > 1 ? `, ${count} times` : ''}: ${quote(message)}`,
  )
}

export function spellList(items: string[], most = 4): string {
  return items.length > most ? `${items.slice(0, most).join(', ')} and ${items.length - most} more` : items.join(', ')
}

export function spellDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000))
  if (seconds < 120) return `${seconds} s`
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`
}

export function kubectl(verb: string, { kind, metadata }: ClusterObject, rest = ''): string {
  const scope = metadata.namespace ? `-n ${metadata.namespace} ` : ''
  return `kubectl ${scope}${verb} ${kind.toLowerCase()}/${metadata.name}${rest ? ` ${rest}` : ''}`
}

/** The step that undoes the latest rollout, if there was one before it. */
export function undoStep({ object, controllers }: Workload): string[] {
  const hasHistory = object.kind === 'Deployment' && controllers.length > 2
  return hasHistory ? [`If the latest rollout brought this, undo it: ${kubectl('rollout undo', object)}`] : []
}
