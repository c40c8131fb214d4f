import { Kind, parseClusterObject } from '../../schemas/cluster-objects.js'
import { isObject } from '../../schemas/json.js'
import { BrokenRow, type Intake, quoted } from '../intake.js'

const KINDS = new Set<unknown>(Kind.options)
/** Other projects have kinds of these names too, such as Knative's Service and Calico's NetworkPolicy. */
const OWN_GROUPS = /^(v1$|(apps|batch|autoscaling|(\w+\.)+k8s\.io|networking\.istio\.io)\/)/

/** Adds a JSON value to the snapshot if it is a Kubernetes object. True if no other reader needs it. */
export function readClusterObject(value: Record<string, unknown>, intake: Intake): boolean {
  const { kind, items, metadata, apiVersion = 'v1' } = value
  if (typeof kind !== 'string') return false
  if (kind.endsWith('List') && Array.isArray(items)) {
    // The items of a PodList and the like do not repeat their kind.
    for (const item of items)
      if (isObject(item) && kind !== 'List') Object.assign(item, { kind: kind.slice(0, -4), apiVersion, ...item })
    intake.isSnapshot = true
    return false
  }
  if (!isObject(metadata) || (value.apiVersion === undefined && !KINDS.has(kind))) return false
  if (kind === 'Event') {
    const { data } = parseClusterObject(value)
    if (data) intake.snapshot.add(data)
    return false
  }
  intake.isSnapshot = true
  intake.item(value, () => {
    if (!KINDS.has(kind) || !OWN_GROUPS.test(String(apiVersion)))
      return void intake.notes.add(`objects of the kind ${quoted(kind)} are not used`)
    const { data, error } = parseClusterObject(value)
    if (data) return intake.snapshot.add(data)
    const [issue] = error.issues
    throw new BrokenRow(`it is not a valid ${kind}: ${issue?.path.join('.')}: ${issue?.message}`)
  })
  intake.format = 'Kubernetes objects'
  return true
}
