import { createHash } from 'node:crypto'
import type { ReceivedAlert } from '../../schemas/alert.js'
import type { Incident } from '../../schemas/incident.js'
import type { Store } from '../../store/store.js'
import { JOIN_SLACK_MS } from './join.js'
import type { Subject } from './subject.js'

const ID_PREFIX = 'alert-'
/** How far before the alert its fault is looked for, and how far after it revisions go on. */
const LOOK_BACK_MS = 5 * 60_000
const LOOK_AHEAD_MS = 15 * 60_000
/** Not every sender says when an alert resolves. */
const MAX_OPEN_MS = 3_600_000
const MAX_OPEN = 50

export const isStartedByAlert = (incidentId: string): boolean => incidentId.startsWith(ID_PREFIX)

/** Opens, revises and ends the incidents of alerts that nothing explains. `detectedAtMs` is the first alert's start. */
export class AlertInvestigations {
  constructor(
    private readonly store: Store,
    private readonly windowMs: number,
  ) {}

  /** An investigation reads the whole environment, so alerts that begin together share one. Undefined: too many are open. */
  async start({ id: alertId, startsAtMs }: ReceivedAlert, { environment, name }: Subject): Promise<string | undefined> {
    const { alertIncidents, incidents, windows } = this.store
    const open = await alertIncidents.open()
    const shared = open.find(
      (other) => other.environment === environment && Math.abs(other.detectedAtMs - startsAtMs) <= JOIN_SLACK_MS,
    )
    if (shared) return shared.id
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

  private async nextCheckpoint(incident: Incident, isLast: boolean): Promise<number | undefined> {
    const { environment, detectedAtMs, checkpointsMs } = incident
    const lastMs = checkpointsMs.at(-1) ?? 0
    const throughMs = Math.min((await this.store.windows.latestEndMs(environment)) ?? 0, detectedAtMs + LOOK_AHEAD_MS)
    return throughMs - lastMs > (isLast ? 0 : Math.max(0, (lastMs - detectedAtMs) / 2)) ? throughMs : undefined
  }
}
