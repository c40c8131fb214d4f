import type { ObjectOf } from '../../schemas/cluster-objects.js'
import type { Cluster } from './cluster.js'
import { eventFact, type Fact, fact, kubectl, type PodFinding } from './finding.js'
import { createdMs, MINUTE, type Pod } from './objects.js'
import { quantity } from './quantity.js'
import { countCharge, quotaFinding, shortageIn } from './quotas.js'
import { selects, spellLabels, spellSelector } from './selectors.js'
import type { Workload } from './workloads.js'

type Claim = ObjectOf<'PersistentVolumeClaim'>
type Volume = ObjectOf<'PersistentVolume'>

const PROVISIONING_MS = 2 * MINUTE
const MAX_VOLUMES = 2
const ABOUT_CLAIMS = /persistentvolumeclaim|persistent volumes to bind|VolumeBinding/i

/** The first thing that keeps a volume from a claim. */
function mismatch({ spec: wanted, metadata }: Claim, volume: Volume): Fact {
  const { claimRef, storageClassName, accessModes, capacity } = volume.spec
  const { storage } = wanted.resources.requests
  if (
    claimRef &&
    (claimRef.name !== metadata.name || claimRef.namespace !== metadata.namespace || volume.status.phase === 'Released')
  ) {
    return fact(
      volume,
      'spec.claimRef',
      `is ${volume.status.phase}, and belongs to the claim ${claimRef.namespace}/${claimRef.name}`,
    )
  }
  if ((wanted.storageClassName ?? '') !== storageClassName) {
    return fact(
      volume,
      'spec.storageClassName',
      `has the class "${storageClassName}", not "${wanted.storageClassName ?? ''}"`,
    )
  }
  if (wanted.accessModes.some((mode) => !accessModes.includes(mode))) {
    return fact(volume, 'spec.accessModes', `offers ${accessModes.join(', ')}, not ${wanted.accessModes.join(', ')}`)
  }
  if (quantity(storage) > quantity(capacity.storage)) {
    return fact(volume, 'spec.capacity.storage', `holds ${capacity.storage}, less than the ${storage} asked for`)
  }
  if (wanted.selector && !selects(wanted.selector, volume.metadata.labels)) {
    const labels = spellLabels(volume.metadata.labels) || 'no labels'
    return fact(volume, 'metadata.labels', `has ${labels}, and the claim selects ${spellSelector(wanted.selector)}`)
  }
  return fact(volume, 'spec', `offers ${capacity.storage} as ${accessModes.join(', ')}, and was not bound to it`)
}

function missingClaim(name: string, pod: Pod, { namespace }: Workload, cluster: Cluster): PodFinding {
  const facts = [fact(pod, 'spec.volumes', `mounts the claim ${name}, which does not exist`)]
  // A claim that a quota refuses leaves no event, and its size is not known, so any quota on storage may be the cause.
  const full = shortageIn(cluster, namespace, countCharge('persistentvolumeclaims'))
  const limiting =
    full ??
    shortageIn(cluster, namespace, (resource) => (resource.endsWith('requests.storage') ? Number.POSITIVE_INFINITY : 0))
  if (limiting) return quotaFinding(limiting, facts, full ? 0.85 : 0.7)
  const nextSteps = [`Create the claim, or correct its name: kubectl -n ${namespace} get pvc`]
  return { reason: 'volume-unbound', confidence: 0.92, facts, nextSteps }
}

function unboundClaim(claim: Claim, cluster: Cluster): PodFinding {
  const { storageClassName: className = '', volumeName } = claim.spec
  const facts = [
    fact(claim, 'status.phase', `is ${claim.metadata.deletionTimestamp ? 'being deleted' : claim.status.phase}`),
  ]
  const [event] = cluster.eventsOf(claim, /Failed|Mismatch|Lost|Misbound/)
  const provisioner = cluster.get('StorageClass', '', className)?.provisioner ?? ''
  const isDynamic = provisioner !== '' && provisioner !== 'kubernetes.io/no-provisioner'
  if (className && cluster.lacks('StorageClass', '', className)) {
    facts.unshift(fact(claim, 'spec.storageClassName', `asks for the StorageClass ${className}, which does not exist`))
  }
  if (!isDynamic) {
    const volumes = cluster
      .all('PersistentVolume')
      .filter(({ metadata }) => !volumeName || metadata.name === volumeName)
    const nearness = ({ spec, status }: Volume): number =>
      2 * Number(status.phase !== 'Bound') + Number(spec.storageClassName === className)
    const nearest = volumes.sort((a, b) => nearness(b) - nearness(a)).slice(0, MAX_VOLUMES)
    facts.push(...nearest.map((volume) => mismatch(claim, volume)))
  }
  if (event) facts.push(eventFact(claim, event))
  const mayBeOnItsWay =
    (isDynamic || !cluster.knows('StorageClass')) && !event && cluster.ageOf(createdMs(claim)) < PROVISIONING_MS
  return {
    reason: 'volume-unbound',
    confidence: mayBeOnItsWay && className ? 0 : 0.93,
    facts,
    nextSteps: [
      isDynamic
        ? `Check the provisioner ${provisioner}: ${kubectl('describe', claim)}`
        : `Compare the claim with the volumes: ${kubectl('get', claim, '-o yaml')}; kubectl get pv,storageclass`,
      "A claim's class, modes and selector cannot be edited: create a volume that fits it, or create the claim again.",
    ],
  }
}

/** A pod that cannot be scheduled because of a claim. `message` is the scheduler's. */
export function checkClaims(pod: Pod, workload: Workload, cluster: Cluster, message: string): PodFinding | undefined {
  if (message && !ABOUT_CLAIMS.test(message)) return undefined
  const { namespace } = workload
  for (const { persistentVolumeClaim } of pod.spec.volumes) {
    const name = persistentVolumeClaim?.claimName
    if (!name) continue
    const claim = cluster.get('PersistentVolumeClaim', namespace, name)
    if (claim && (claim.status.phase !== 'Bound' || claim.metadata.deletionTimestamp))
      return unboundClaim(claim, cluster)
    if (!claim && (cluster.knows('PersistentVolumeClaim', namespace) || message.includes(`"${name}" not found`))) {
      return missingClaim(name, pod, workload, cluster)
    }
  }
  if (!message) return undefined
  // If its claims are known, they have been bound since the scheduler last tried.
  const confidence = cluster.knows('PersistentVolumeClaim', namespace) ? 0.3 : 0.8
  return { reason: 'volume-unbound', confidence, facts: [], nextSteps: [`kubectl -n ${namespace} describe pvc`] }
}
