import { createHash } from 'node:crypto'
import { assess } from '../../analysis/assess.js'
import { historyWindows } from '../../analysis/history.js'
import type { Suspect } from '../../analysis/ranking/suspect.js'
import { Timeline } from '../../analysis/series/timeline.js'
import type { Config } from '../../schemas/config/config.js'
import type { Incident } from '../../schemas/incident.js'
import type { WindowSummary } from '../../schemas/summary.js'

export interface WatchOptions {
  environment: string
  config: Config
  knownGood: readonly WindowSummary[]
  /** The latest stored windows, oldest first. */
  history: readonly WindowSummary[]
  incidents: readonly Incident[]
}

/** Decides, window by window, when the incidents of one environment open, go on and resolve. */
export class Watch {
  private readonly timeline: Timeline
  private readonly knownGood: Timeline
  private open: Incident | undefined

  constructor(private readonly options: WatchOptions) {
    this.timeline = new Timeline(options.config.metricRoles, options.history)
    this.knownGood = new Timeline(options.config.metricRoles, options.knownGood)
    this.open = options.incidents.find((incident) => incident.resolvedAtMs === null)
  }

  /** Takes the next window, and gives the incidents that it changed. */
  observe(window: WindowSummary): Incident[] {
    const windowMs = window.endMs - window.startMs
    this.timeline.append(window)
    this.timeline.keepLatest(historyWindows(windowMs))
    const [top] = assess(this.timeline, this.knownGood, window.endMs - Math.max(30_000, 3 * windowMs)).suspects
    const firing = top && top.score >= this.options.config.sentinel.threshold ? top : undefined
    if (!firing && !this.open) return []
    const incident = this.open ?? this.begin(firing as Suspect, window)
    const next = firing
      ? { ...incident, lastSeenAtMs: window.endMs, checkpointsMs: [...incident.checkpointsMs, window.endMs] }
      : { ...incident, resolvedAtMs: window.endMs }
    this.open = firing && next
    return [next]
  }

  /** At the end of a replay. */
  finish(): Incident[] {
    return []
  }

  private begin(suspect: Suspect, { environment, endMs }: WindowSummary): Incident {
    return {
      id: createHash('sha256').update(`${environment} ${endMs} ${suspect.name}`).digest('hex').slice(0, 10),
      environment,
      suspects: [suspect.name],
      startedAtMs: suspect.signs[0]?.deviation.stretch[0]?.startMs ?? endMs,
      detectedAtMs: endMs,
      lastSeenAtMs: endMs,
      resolvedAtMs: null,
      checkpointsMs: [],
    }
  }
}
