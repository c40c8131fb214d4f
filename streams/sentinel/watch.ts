import { createHash } from 'node:crypto'
import { assess } from '../../analysis/assess.js'
import { unique } from '../../analysis/collections.js'
import { spreadOf } from '../../analysis/deviations/traits.js'
import { historyWindows } from '../../analysis/history.js'
import type { CallGraph } from '../../analysis/ranking/call-graph.js'
import { Timeline } from '../../analysis/series/timeline.js'
import type { Config } from '../../schemas/config/config.js'
import type { Incident } from '../../schemas/incident.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { type Alarm, alarmsIn, isFailingOutright, isStillTroubled } from './alarms.js'
import { isMuted } from './mutes.js'
import { spanMs } from './spans.js'

/** Lighter signals could never raise an alarm, so the sentinel saves itself looking at them. */
const SCAN = { minWeight: 0.1, minPoints: 4 }

export interface WatchOptions {
  environment: string
  config: Config
  knownGood: readonly WindowSummary[]
  /** Of the latest stored windows. The Watch goes on adding to it. */
  history: Timeline
  incidents: readonly Incident[]
}

/**
 * Decides, window by window, when the incidents of one environment open, go on and resolve. Its only state is the
 * latest windows and incidents, so one that is rebuilt from the store decides just as the old one would have.
 */
export class Watch {
  private readonly timeline: Timeline
  private readonly knownGood: Timeline
  /** Oldest first. An incident that changes is replaced, never altered. */
  private incidents: Incident[]

  constructor(private readonly options: WatchOptions) {
    this.timeline = options.history
    this.knownGood = new Timeline(options.config.metricRoles, options.knownGood)
    this.incidents = options.incidents.toSorted((a, b) => a.detectedAtMs - b.detectedAtMs)
  }

  /** Takes the next window, and gives the incidents that it changed. */
  observe(window: WindowSummary): Incident[] {
    const { threshold, reopenWithin } = this.options.config.sentinel
    this.timeline.append(window)
    this.timeline.keepLatest(historyWindows(window.endMs - window.startMs))
    const forgetBeforeMs = window.startMs - spanMs('focus', window) - reopenWithin
    const before = this.incidents.filter((old) => old.resolvedAtMs === null || old.lastSeenAtMs >= forgetBeforeMs)
    this.incidents = before.map((incident) =>
      incident.resolvedAtMs === null ? this.follow(incident, window) : incident,
    )

    const warmAtMs =
      (this.timeline.windows[0]?.startMs ?? 0) + (this.knownGood.windows.length ? 0 : spanMs('warmUp', window))
    const fromMs = Math.max(warmAtMs, window.endMs - spanMs('focus', window))
    if (fromMs < window.endMs) {
      const assessment = assess(this.timeline, this.knownGood, fromMs, SCAN)
      for (const alarm of alarmsIn(assessment, this.timeline, window, threshold)) {
        if (isMuted(this.options.config, this.options.environment, alarm.suspect, window.endMs)) continue
        this.raise(alarm, assessment.graph, window)
      }
    }
    this.reviseLatest(window)
    return this.incidents.filter((incident) => !before.includes(incident))
  }

  /** At the end of a replay, gives what is still open one last revision. */
  finish(): Incident[] {
    const latest = this.incidents.at(-1)
    if (latest?.resolvedAtMs !== null || latest.checkpointsMs.includes(latest.lastSeenAtMs)) return []
    return [this.replace(latest, { checkpointsMs: [...latest.checkpointsMs, latest.lastSeenAtMs] })]
  }

  /** Once an incident fills half the history, what it changed is the new normal. */
  private hasOutlastedHistory({ startedAtMs }: Incident, { startMs, endMs }: WindowSummary): boolean {
    const during = this.timeline.windows.filter((window) => window.startMs >= startedAtMs)
    return during.length > historyWindows(endMs - startMs) / 2
  }

  /** An open incident is held against the time before it began, so that a long fault does not become its own baseline. */
  private follow(incident: Incident, window: WindowSummary): Incident {
    const { suspects, startedAtMs, lastSeenAtMs } = incident
    const troubled = this.hasOutlastedHistory(incident, window)
      ? isFailingOutright(suspects, this.timeline, window)
      : assess(this.timeline, this.knownGood, startedAtMs, SCAN).suspects.some(
          (suspect) => suspects.includes(suspect.name) && isStillTroubled(suspect, window),
        )
    if (troubled) return { ...incident, lastSeenAtMs: window.endMs }
    return window.endMs - lastSeenAtMs >= spanMs('calm', window)
      ? { ...incident, resolvedAtMs: window.endMs }
      : incident
  }

  private belongsTo(
    incident: Incident,
    { suspect, sinceMs, lead }: Alarm,
    graph: CallGraph,
    window: WindowSummary,
  ): boolean {
    const { suspects, startedAtMs, lastSeenAtMs } = incident
    if (sinceMs >= lastSeenAtMs) {
      // After a calm, it is the same fault only if the same sign is soon back.
      const readings = this.timeline.series.get(lead.signal.key)?.readings.all() ?? []
      const showedBefore = readings.some(
        ({ startMs, value }) => startMs >= startedAtMs && startMs < lastSeenAtMs && lead.isDisturbed(value),
      )
      return (
        suspects.includes(suspect) &&
        showedBefore &&
        sinceMs - lastSeenAtMs <= this.options.config.sentinel.reopenWithin
      )
    }
    const dependencies = graph.dependenciesOf(suspect)
    const isSymptom = spreadOf(lead.signal.role) !== 'none' && suspects.some((name) => dependencies.has(name))
    return suspects.includes(suspect) || isSymptom || sinceMs - startedAtMs <= spanMs('together', window)
  }

  private raise(alarm: Alarm, graph: CallGraph, window: WindowSummary): void {
    const { suspect, sinceMs } = alarm
    const { environment, startMs, endMs } = window
    const known = this.incidents.findLast((incident) => this.belongsTo(incident, alarm, graph, window))
    if (known) {
      const isNews = !known.suspects.includes(suspect) || sinceMs >= known.lastSeenAtMs
      if (isNews)
        this.replace(known, { suspects: unique([...known.suspects, suspect]), lastSeenAtMs: endMs, resolvedAtMs: null })
      return
    }
    this.incidents.push({
      id: createHash('sha256').update(`${environment}\n${endMs}\n${suspect}`).digest('hex').slice(0, 10),
      environment,
      suspects: [suspect],
      startedAtMs: sinceMs - (endMs - startMs),
      detectedAtMs: endMs,
      lastSeenAtMs: endMs,
      resolvedAtMs: null,
      checkpointsMs: [endMs],
    })
  }

  /**
   * Revisions come each window at first, then ever more rarely. Only the latest incident gets them: an earlier one's
   * would see the later fault too, and might take it for its own.
   */
  private reviseLatest(window: WindowSummary): void {
    const { startMs, endMs } = window
    const latest = this.incidents.at(-1)
    const lastMs = latest?.checkpointsMs.at(-1)
    if (!latest || lastMs === undefined || latest.lastSeenAtMs < endMs || this.hasOutlastedHistory(latest, window))
      return
    if (endMs - lastMs < Math.max(endMs - startMs, (lastMs - latest.detectedAtMs) / 2)) return
    this.replace(latest, { checkpointsMs: [...latest.checkpointsMs, endMs] })
  }

  private replace(incident: Incident, changes: Partial<Incident>): Incident {
    const changed = { ...incident, ...changes }
    this.incidents[this.incidents.indexOf(incident)] = changed
    return changed
  }
}
