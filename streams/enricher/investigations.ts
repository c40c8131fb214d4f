import { createHash } from 'node:crypto'
import type { ReceivedAlert } from '../../schemas/alert.js'
import type { Incident } from '../../schemas/incident.js'
import type { Store } from '../../store/store.js'
import { ALERT_LAG_MS } from './join.js'
import type { Subject } from './subject.js'

const ID_PREFIX = 'alert-'
/** How far before the alert its fault is looked for, and how far after it revisions go on. */
const LOOK_BACK_MS = 5 * 60_000
const LOOK_AHEAD_MS = 15 * 60_000
/** Not every sender says when an alert resolves. */
const MAX_OPEN_MS = 3_600_000
const MAX_OPEN = 50
const MAX_ENTITIES = 500

export const isStartedByAlert = (incidentId: string): boolean => incidentId.startsWith(ID_PREFIX)

/** Whether one cause could be behind both. With no telemetry or no name, there is nothing to tell alerts apart by. */
function mayShare({ name, isKnown, needs, topology }: Subject, { entities }: Incident): boolean {
  if (name === undefined || !entities) return name === undefined && !entities
  return entities.some((other) =>
    isKnown ? [...topology.needsOf(other)].some((each) => needs.has(each)) : other === name || !topology.has(other),
  )
}

/** Opens, revises and ends the incidents of alerts that nothing explains. `detectedAtMs` is the first alert's start. */
export class AlertInvestigations {
  constructor(
    private readonly store: Store,
    private readonly windowMs: number,
  ) {}

  /** Connected alerts that begin together share one. Undefined: too many are open. */
  async start({ id: alertId, startsAtMs }: ReceivedAlert, subject: Subject): Promise<string | undefined> {
    const { alertIncidents, incidents, windows } = this.store
    const { environment, name } = subject
    const open = await alertIncidents.open()
    const shared = open.find(
      (other) =>
        other.environment === environment &&
        Math.abs(other.detectedAtMs - startsAtMs) <= ALERT_LAG_MS &&
        mayShare(subject, other),
    )
    if (shared) return this.widen(shared, name)
    const id = ID_PREFIX + createHash('sha256').update(alertId).digest('hex').slice(0, 10)
    if (await incidents.get(id)) return id
    if (open.length >= MAX_OPEN) return undefined

    // At least half of a short history is left to be the baseline.
    const endsMs = await windows.latestEndsMs(environment, startsAtMs, 2 * Math.ceil(LOOK_BACK_MS / this.windowMs))
    const startedAtMs = Math.max(startsAtMs - LOOK_BACK_MS, (endsMs[endsMs.length >> 1] ?? 0) - this.windowMs)
    const throughMs = Math.min((await windows.latestEndMs(environment)) ?? 0, startsAtMs + LOOK_AHEAD_MS)
    const asOfMs = throughMs > startedAtMs ? throughMs : startsAtMs
    await alertIncidents.put({
      id,
      environment,
      suspects: [name ?? environment],
      ...(name !== undefined && { entities: [name] }),
      startedAtMs,
      detectedAtMs: startsAtMs,
      lastSeenAtMs: Math.max(startsAtMs, asOfMs),
      resolvedAtMs: null,
      checkpointsMs: [asOfMs],
    })
    return id
  }

  /** Gives each open one a checkpoint as windows close, ever more rarely, and ends it once its alerts have. */
  async follow(nowMs: number): Promise<void> {
    const { alertIncidents, alerts } = this.store
    for (const incident of await alertIncidents.open()) {
      const isOver = nowMs - incident.detectedAtMs >= MAX_OPEN_MS || !(await alerts.anyFiringIn(incident.id))
      const asOfMs = await this.nextCheckpoint(incident, isOver)
      if (!isOver && asOfMs === undefined) continue
      const lastSeenAtMs = Math.max(incident.lastSeenAtMs, asOfMs ?? 0)
      await alertIncidents.put({
        ...incident,
        lastSeenAtMs,
        checkpointsMs: incident.checkpointsMs.concat(asOfMs ?? []),
        resolvedAtMs: isOver ? Math.max(lastSeenAtMs, Math.min(nowMs, incident.detectedAtMs + MAX_OPEN_MS)) : null,
      })
    }
  }

  async ask(investigate: (incident: Incident) => Promise<void>): Promise<void> {
    const { incidents } = this.store
    for (const incident of (await incidents.due()).filter(({ id }) => isStartedByAlert(id))) {
      await investigate(incident)
      await incidents.clearDue(incident)
    }
  }

  private async widen(incident: Incident, name: string | undefined): Promise<string> {
    const { entities, checkpointsMs } = incident
    if (name !== undefined && entities && !entities.includes(name) && entities.length < MAX_ENTITIES) {
      const asOfMs = await this.nextCheckpoint(incident, true)
      const wider = { entities: [...entities, name], checkpointsMs: checkpointsMs.concat(asOfMs ?? []) }
      await this.store.alertIncidents.put({ ...incident, ...wider })
    }
    return incident.id
  }

  /** None once the sentinel has an incident on the same services, which a further revision would copy. */
  private async nextCheckpoint(incident: Incident, isUrgent: boolean): Promise<number | undefined> {
    const { environment, detectedAtMs, checkpointsMs, entities } = incident
    const others = await this.store.alertIncidents.detectedAround(
      environment,
      detectedAtMs,
      detectedAtMs + LOOK_AHEAD_MS,
    )
    if (others.some((other) => entities?.some((name) => (other.entities ?? other.suspects).includes(name)) ?? true))
      return undefined
    const lastMs = checkpointsMs.at(-1) ?? 0
    const throughMs = Math.min((await this.store.windows.latestEndMs(environment)) ?? 0, detectedAtMs + LOOK_AHEAD_MS)
    return throughMs - lastMs > (isUrgent ? 0 : Math.max(0, (lastMs - detectedAtMs) / 2)) ? throughMs : undefined
  }
}
