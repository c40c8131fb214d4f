import { keyOf } from '../../analysis/summaries/merge.js'
import type { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { Sighting } from '../../schemas/sighting.js'
import type { PlacementRow } from '../../schemas/summary.js'
import { DEFAULT_ENVIRONMENT } from '../../schemas/telemetry.js'
import type { EnvironmentExtent } from '../../store/environments.js'
import type { Store } from '../../store/store.js'
import {
  type BlindCause,
  blindDiagnosis,
  blindIncidentId,
  lossDiagnosis,
  resolvedBlindness,
} from './blind-diagnosis.js'
import { isMuted } from './mutes.js'

/** The latest may be open, and the one before it may have ended a moment ago. */
const UNSETTLED_INCIDENTS = 2
const MAX_LISTED_LOSSES = 10
const MAX_RETIRED_INCIDENTS = 100

export interface BlindnessOptions {
  store: Store
  config: Config
  windowMs: number
  publish(diagnosis: Diagnosis): Promise<void>
  /** Asked only while an environment's windows are overdue. */
  findCause(): Promise<BlindCause>
  now(): number
}

const podKey = ({ service, namespace, instance }: PlacementRow): string => keyOf(service, namespace, instance)

type Announcing = Pick<BlindnessOptions, 'store' | 'config' | 'publish' | 'now'>

async function publishStored({ store, publish }: Announcing, incidentIds: string[]): Promise<void> {
  for (const incidentId of incidentIds) {
    for (const sequence of await store.diagnoses.unpublished(incidentId)) {
      const diagnosis = await store.diagnoses.get(incidentId, sequence)
      if (diagnosis) await publish(diagnosis)
      await store.diagnoses.markPublished(incidentId, sequence)
    }
  }
}

/** Announces lost messages in each environment that is not muted, since they may have been any one's. */
export async function recordLoss(options: Announcing, loss: string): Promise<void> {
  const { store, config, now } = options
  const known = (await store.environments()).map(({ environment }) => environment)
  const incidentIds: string[] = []
  for (const environment of known.length > 0 ? known : [DEFAULT_ENVIRONMENT]) {
    if (isMuted(config, environment, '', now())) continue
    const first = lossDiagnosis(environment, now(), loss)
    const last = await store.diagnoses.get(first.incidentId)
    if (!last) await store.diagnoses.put(first)
    else if (!last.missing.includes(loss) && last.missing.length < MAX_LISTED_LOSSES)
      await store.diagnoses.put({ ...last, sequence: last.sequence + 1, missing: [...last.missing, loss] })
    incidentIds.push(first.incidentId)
  }
  await publishStored(options, incidentIds)
}

/**
 * Opens an incident when a live environment's windows stop coming, and resolves it when they return. It needs only the
 * store, so it works while Kafka is down. These incidents are diagnoses alone, which keeps them from every Watch.
 */
export class Blindness {
  private readonly startedAtMs: number
  private retiredThroughMs: number | undefined

  constructor(private readonly options: BlindnessOptions) {
    this.startedAtMs = options.now()
  }

  /** Stores everything before it publishes anything. What it fails to publish, the next check does. */
  async check(): Promise<void> {
    const { store, findCause } = this.options
    const extents = await store.environments()
    const isAnyLive = extents.some(({ latestEndMs }) => !this.isStale(latestEndMs))
    let finding: Promise<BlindCause> | undefined
    const cause = (): Promise<BlindCause> => {
      // A sender's old timestamps can look like a stalled router, which would stop every environment.
      finding ??= findCause().then((found) => (found === 'router' && isAnyLive ? 'telemetry' : found))
      return finding
    }
    const incidentIds: string[] = []
    for (const extent of extents) {
      const sighting = await this.look(extent)
      if (sighting) incidentIds.push(...(await this.judge(extent.environment, sighting, cause)))
    }
    await publishStored(this.options, incidentIds)
  }

  /** Whether the window after this one should have closed `blindAfter` ago. */
  private isStale(endMs: number): boolean {
    const { config, windowMs, now } = this.options
    return now() - endMs > windowMs + config.kafka.lateness + config.kafka.idleTimeout + config.live.blindAfter
  }

  /** Undefined until the environment has kept up with the clock: the end of an old recording is no outage. */
  private async look({ environment, latestEndMs }: EnvironmentExtent): Promise<Sighting | undefined> {
    const { store, now } = this.options
    const known = await store.sightings.get(environment)
    if (known ? latestEndMs <= known.throughMs : this.isStale(latestEndMs)) return known
    // A deploy event makes a window too, but shows nothing of the system's health.
    const windows = await store.windows.between(environment, latestEndMs - 2 * this.options.windowMs, latestEndMs)
    const throughMs = windows.findLast(({ placements }) => placements.length > 0)?.endMs ?? 0
    if (throughMs <= (known?.throughMs ?? 0)) return known
    const incidentIds = await this.withoutExpired(known?.incidentIds ?? [])
    const sighting: Sighting = { version: 1, throughMs, seenAtMs: now(), incidentIds }
    await store.sightings.put(environment, sighting)
    return sighting
  }

  /** Gives the incidents that may have changed. */
  private async judge(environment: string, sighting: Sighting, cause: () => Promise<BlindCause>): Promise<string[]> {
    const { store, config, now } = this.options
    const { throughMs, seenAtMs } = sighting
    const blindId = blindIncidentId(environment, throughMs)
    const hasJoined = environment === DEFAULT_ENVIRONMENT && (await this.retireIfJoined(throughMs))
    const muted = hasJoined || isMuted(this.options.config, environment, '', now())
    // Blindness is not reported while a backlog is being read, nor just after a start, when one may be coming.
    const isOverdue = this.isStale(throughMs) && now() - Math.max(seenAtMs, this.startedAtMs) > config.live.blindAfter
    const incidentIds = [...sighting.incidentIds]
    if (isOverdue && !muted && !incidentIds.includes(blindId)) {
      incidentIds.push(blindId)
      await store.sightings.put(environment, { ...sighting, incidentIds })
    }
    const unsettled = incidentIds.slice(-UNSETTLED_INCIDENTS)
    for (const incidentId of unsettled) {
      const last = await store.diagnoses.get(incidentId)
      const isBlind = incidentId === blindId
      const isOpen = last && !last.resolvedAt
      if (isBlind && !muted) {
        const found = await cause()
        const next = blindDiagnosis(environment, throughMs, now(), (last?.sequence ?? 0) + 1, found)
        if (!isOpen) await store.diagnoses.put(next)
        // Only one sentinel may be cut off from Kafka, and it must not overwrite what the others find.
        else if (found !== 'kafka' && next.summary !== last.summary)
          await store.diagnoses.put({ ...next, detectedAt: last.detectedAt })
      } else if (isOpen) await store.diagnoses.put(resolvedBlindness(last, now(), isBlind ? 'muted' : 'returned'))
    }
    return unsettled
  }

  /** Once all its telemetry goes to named environments, the default one gets no window that could end its incidents. */
  private async retireIfJoined(throughMs: number): Promise<boolean> {
    if (throughMs === this.retiredThroughMs) return true
    if (!this.isStale(throughMs) || !(await this.hasJoinedAnother(throughMs))) return false
    const { store, windowMs } = this.options
    for (const incident of await store.incidents.latest(DEFAULT_ENVIRONMENT, MAX_RETIRED_INCIDENTS)) {
      if (incident.resolvedAtMs !== null) continue
      const resolvedAtMs = Math.max(throughMs, incident.lastSeenAtMs) + windowMs
      // One from the warm-up was never announced.
      await store.incidents.put({ ...incident, resolvedAtMs }, { due: Boolean(await store.diagnoses.get(incident.id)) })
    }
    this.retiredThroughMs = throughMs
    return true
  }

  /** Whether telemetry that states no environment has gone to a named one since `throughMs`. */
  private async hasJoinedAnother(throughMs: number): Promise<boolean> {
    const { store } = this.options
    const [last] = await store.windows.latest(DEFAULT_ENVIRONMENT, throughMs, 1)
    // A pod whose other telemetry names the environment is not marked as joined.
    const pods = new Set(last?.placements.filter(({ instance }) => instance).map(podKey))
    const hasMoved = (placement: PlacementRow): boolean => placement.joined || pods.has(podKey(placement))
    for (const { environment, latestEndMs } of await store.environments()) {
      const isLater = environment !== DEFAULT_ENVIRONMENT && latestEndMs > throughMs
      const windows = isLater ? await store.windows.latest(environment, latestEndMs, 2) : []
      if (windows.some(({ placements }) => placements.some(hasMoved))) return true
    }
    return false
  }

  private async withoutExpired(incidentIds: string[]): Promise<string[]> {
    const { store, config, now } = this.options
    const [oldest, ...rest] = incidentIds
    if (!oldest) return []
    const last = await store.diagnoses.get(oldest)
    const isKept = last && (!last.resolvedAt || Date.parse(last.resolvedAt) >= now() - config.store.retention.incidents)
    if (isKept) return incidentIds
    await store.diagnoses.remove(oldest)
    return rest
  }
}
