import { isDeepStrictEqual } from 'node:util'
import type { AlertProgress, EnrichedAlert, ReceivedAlert } from '../../schemas/alert.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { messageOf } from '../../schemas/errors.js'
import type { Incident } from '../../schemas/incident.js'
import type { EventRecord } from '../../schemas/telemetry.js'
import type { DueAlert } from '../../store/alerts.js'
import type { Store } from '../../store/store.js'
import type { Pipeline } from '../pipeline/pipeline.js'
import type { Log } from '../pipeline/stage.js'
import { isMuted } from '../sentinel/mutes.js'
import { closingMs, evidenceOf } from './evidence.js'
import { AlertInvestigations } from './investigations.js'
import {
  ALERT_LAG_MS,
  bestExplanation,
  type Candidate,
  type Explanation,
  isConnected,
  isHeartbeat,
  ownExplanation,
  wasOpen,
} from './join.js'
import { type Subject, Subjects } from './subject.js'

const ALERTS_PER_ROUND = 100
/** Rounds are up to two seconds apart, so an alert is let go this much before its wait is over. */
const WAIT_MARGIN_MS = 2500
/** A new diagnosis is tried against the alerts that were heard of this recently. */
const REJOIN_MS = 3_600_000

export interface EnricherOptions extends Pick<Pipeline, 'config' | 'windowMs'> {
  store: Store
  publish(enriched: EnrichedAlert[]): Promise<void>
  sendEvidence(records: EventRecord[]): Promise<void>
  /** A repeat must be harmless. */
  investigate(incident: Incident): Promise<void>
  linkTo(incidentId: string): string
  log: Log
  now(): number
}

/** What one round reads once and uses for all its alerts. */
interface Round {
  subjects: Subjects
  closedThroughMs: Map<string, number>
  diagnoses: Map<string, Diagnosis | undefined>
  evidence: EventRecord[]
}

const unexplained = (summary: string): Explanation => ({ status: 'unexplained', role: 'unknown', summary })

const unpublished = ({ enriched, publishedSequence }: AlertProgress): EnrichedAlert | undefined =>
  enriched?.sequence === publishedSequence ? undefined : enriched

/** Joins stored alerts with stored diagnoses. It keeps nothing in memory, but only one may run at a time. */
export class Enricher {
  private readonly investigations: AlertInvestigations
  private asking?: Promise<void>

  constructor(private readonly options: EnricherOptions) {
    this.investigations = new AlertInvestigations(options.store, options.windowMs)
  }

  /** Has the next round look again at the alerts that this incident's new diagnosis may concern. */
  reconsider(incidentId: string): Promise<void> {
    return this.options.store.alerts.wake(incidentId, this.options.now() - REJOIN_MS)
  }

  /** Publishes what is due. `betweenRounds` is called as it goes, for a heartbeat. */
  async catchUp(betweenRounds?: () => Promise<void>): Promise<void> {
    const { store, now } = this.options
    for (let more = true; more; await betweenRounds?.()) {
      const due = await store.alerts.due(now(), ALERTS_PER_ROUND)
      if (due.length > 0) await this.enrich(due)
      more = due.length === ALERTS_PER_ROUND
    }
    await this.investigations.follow(now())
  }

  /** Asks for the investigations that are due. It never rejects, so alerts need not wait for it when Temporal is away. */
  ask(): Promise<void> {
    this.asking ??= this.investigations
      .ask(this.options.investigate)
      .catch((error) => this.options.log.warn({ reason: messageOf(error) }, 'cannot investigate alerts for now'))
      .finally(() => {
        this.asking = undefined
      })
    return this.asking
  }

  /** Each update is stored before it is published, so a sequence number never stands for two different ones. */
  private async enrich(due: DueAlert[]): Promise<void> {
    const { store, config, publish, sendEvidence } = this.options
    const environments = await store.environments()
    const round: Round = {
      subjects: new Subjects(store, environments, config.alerts.environment),
      closedThroughMs: new Map(environments.map(({ environment, latestEndMs }) => [environment, latestEndMs])),
      diagnoses: new Map(),
      evidence: [],
    }
    const lookedAtMs = this.options.now()
    const looked: DueAlert[] = []
    for (const alert of due) looked.push({ ...alert, progress: await this.advance(alert, round) })
    const changed = looked.filter(({ progress }, index) => !isDeepStrictEqual(progress, due[index]?.progress))
    await store.alerts.writeEach(changed, (alerts, { received, progress }) =>
      alerts.saveProgress(received.id, progress),
    )
    await publish(looked.flatMap(({ progress }) => unpublished(progress) ?? []))
    await sendEvidence(round.evidence)
    await store.alerts.writeEach(looked, async (alerts, alert) => {
      const { received, progress } = alert
      const publishedSequence = unpublished(progress)?.sequence
      if (publishedSequence) await alerts.saveProgress(received.id, { ...progress, publishedSequence })
      await alerts.rest(alert, this.nextLookMs(alert, lookedAtMs))
    })
  }

  private nextLookMs({ received, progress: { enriched } }: DueAlert, lookedAtMs: number): number | null {
    if (!enriched) return this.releaseAtMs(received)
    const closedAtMs = received.startsAtMs + closingMs(this.options)
    return enriched.status === 'investigating' && closedAtMs > lookedAtMs ? closedAtMs : null
  }

  private releaseAtMs({ receivedAtMs }: ReceivedAlert): number {
    return receivedAtMs + this.options.config.alerts.wait - WAIT_MARGIN_MS
  }

  private async advance({ received, progress: before }: DueAlert, round: Round): Promise<AlertProgress> {
    const progress = { ...before }
    const nowMs = this.options.now()
    const subject = await round.subjects.of(received)
    const closedThroughMs = round.closedThroughMs.get(subject.environment) ?? 0
    const evidence = !progress.sentAsEvidence && evidenceOf(received, subject, this.options, { nowMs, closedThroughMs })
    if (evidence) {
      round.evidence.push(evidence)
      progress.sentAsEvidence = true
    }
    const nearby = await this.candidates(received, subject, round)
    const open = nearby.filter(({ incident }) => wasOpen(received, incident))
    let explanation = bestExplanation(subject, open)
    if (!explanation && !progress.enriched && nowMs < this.releaseAtMs(received)) return progress
    // An investigation of its own would only repeat that of a connected incident.
    const connected = progress.investigationId ? undefined : open.find(({ incident }) => isConnected(subject, incident))
    explanation ??= connected && ownExplanation(subject, connected.incident.id, connected.diagnosis)
    if (!explanation) {
      const skipped = progress.investigationId ? undefined : await this.skipReason(received, subject, nearby)
      if (!skipped) progress.investigationId ??= await this.investigations.start(received, subject)
      const { investigationId: id } = progress
      explanation = id
        ? ownExplanation(subject, id, await this.finding(id, received, round))
        : unexplained(`No incident explains this alert, and ${skipped ?? 'too many investigations are open'}.`)
    }
    return { ...progress, enriched: this.update(progress.enriched, received, subject, explanation) }
  }

  /** Finding nothing means nothing while the windows of the alert's own time have yet to close. */
  private async finding(id: string, { startsAtMs }: ReceivedAlert, round: Round): Promise<Diagnosis | undefined> {
    const diagnosis = await this.diagnosis(id, round)
    const isEarly =
      diagnosis?.status === 'inconclusive' &&
      Date.parse(diagnosis.asOf) < startsAtMs &&
      this.options.now() < startsAtMs + closingMs(this.options)
    return isEarly ? undefined : diagnosis
  }

  /** Why the alert starts no investigation. */
  private async skipReason(
    received: ReceivedAlert,
    subject: Subject,
    nearby: Candidate[],
  ): Promise<string | undefined> {
    const { store, config, now } = this.options
    const { environment, name } = subject
    if (!config.alerts.investigate) return 'alerts.investigate is off'
    if (isHeartbeat(received)) return 'its severity is none'
    const copied = nearby.find(({ incident }) => name === undefined || isConnected(subject, incident))?.incident
    if (copied && name === undefined) return `it names no service or node that would tie it to incident ${copied.id}`
    if (copied) return `incident ${copied.id}, which concerns ${name} too, was not open when it began`
    if (isMuted(config, environment, name ?? '', now())) return `${name ?? environment} is muted`
    return name && (await store.silences.isSilenced(environment, name, now())) ? `${name} is silenced` : undefined
  }

  /** The sentinel's incidents that an investigation of this alert would come upon. */
  private async candidates({ startsAtMs }: ReceivedAlert, subject: Subject, round: Round): Promise<Candidate[]> {
    const { environment } = subject
    if (!round.closedThroughMs.has(environment)) return []
    const range = [startsAtMs - ALERT_LAG_MS, startsAtMs + ALERT_LAG_MS] as const
    const candidates: Candidate[] = []
    for (const incident of await this.options.store.alertIncidents.detectedAround(environment, ...range)) {
      candidates.push({ incident, diagnosis: await this.diagnosis(incident.id, round) })
    }
    return candidates
  }

  private async diagnosis(incidentId: string, { diagnoses }: Round): Promise<Diagnosis | undefined> {
    if (!diagnoses.has(incidentId)) diagnoses.set(incidentId, await this.options.store.diagnoses.get(incidentId))
    return diagnoses.get(incidentId)
  }

  /** The last one stands unless the alert or the answer has changed: new figures for the same cause are no update. */
  private update(
    last: EnrichedAlert | undefined,
    { id, receivedAtMs, alert }: ReceivedAlert,
    { environment, name }: Subject,
    explanation: Explanation,
  ): EnrichedAlert {
    const next: EnrichedAlert = {
      schemaVersion: 1,
      alertId: id,
      sequence: (last?.sequence ?? 0) + 1,
      receivedAt: new Date(receivedAtMs).toISOString(),
      alert,
      environment,
      component: name,
      ...explanation,
      link: explanation.incidentId && this.options.linkTo(explanation.incidentId),
    }
    const gist = ({ alert, status, role, cause, confidence = 0, incidentId }: EnrichedAlert): string =>
      JSON.stringify([alert, status, role, cause, Math.round(confidence * 10), incidentId])
    return last && gist(last) === gist(next) ? last : next
  }
}
