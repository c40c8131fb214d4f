import type { SeriesState } from '../../activities/series.js'
import { type Assessment, assess } from '../../analysis/assess.js'
import { unique } from '../../analysis/collections.js'
import { History } from '../../analysis/history.js'
import { LongMemory } from '../../analysis/memory/recall.js'
import type { SeriesBuffer } from '../../analysis/memory/series-buffer.js'
import type { Observer } from '../../analysis/signals/observer.js'
import type { Config } from '../../schemas/config/config.js'
import type { Incident } from '../../schemas/incident.js'
import type { Observation } from '../../schemas/series.js'
import type { SeriesWindow } from '../../schemas/series-query.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { alarmsIn } from './alarms.js'
import {
  belongsTo,
  follow,
  hasOutlastedHistory,
  type Moment,
  open,
  REOPEN_WITHIN_MS,
  withAlarm,
  withRevision,
} from './lifecycle.js'
import { isMuted } from './mutes.js'
import { spanMs } from './spans.js'
import { withSymptoms } from './symptoms.js'

export interface WatchOptions {
  environment: string
  config: Config
  knownGood: History
  /** Both have seen the stored windows. The Watch goes on feeding them. */
  observer: Observer
  buffer: SeriesBuffer
  incidents: readonly Incident[]
  held?: readonly Incident[]
}

/** What one window changed, all of which is to be stored together. */
export interface Outcome {
  incidents: Incident[]
  window: SeriesWindow
  observations: Observation[]
  state: SeriesState
}

const failures = ({ symptoms = [] }: Incident): number => symptoms.filter(({ kind }) => kind !== 'level').length

/**
 * Decides, window by window, when the incidents of one environment open, go on and resolve. All its state is stored with
 * each window, so one that is rebuilt from the store decides just as the old one would have.
 */
export class Watch {
  /** Oldest first. An incident that changes is replaced, never altered. */
  private incidents: Incident[]
  /** The ids of those that a silence or a mute holds back. They are followed, but not told to anybody. */
  private readonly held: Set<string>

  private readonly memory: LongMemory

  constructor(private readonly options: WatchOptions) {
    const { incidents, held = [], buffer, environment } = options
    this.memory = new LongMemory((key) => buffer.rollupsOf(environment, key))
    this.incidents = [...incidents, ...held].sort((a, b) => a.detectedAtMs - b.detectedAtMs || (a.id < b.id ? -1 : 1))
    this.held = new Set(held.map(({ id }) => id))
  }

  get buffer(): SeriesBuffer {
    return this.options.buffer
  }

  /** Takes the next window. `silenced` are the components that a person has silenced at its end. */
  async observe(summary: WindowSummary, silenced: readonly string[] = []): Promise<Outcome> {
    const { environment, config, knownGood, observer, buffer } = this.options
    const { startMs, endMs } = summary
    const forgetBeforeMs =
      startMs - spanMs('focus', summary) - (config.sentinel.reopenWithin ?? REOPEN_WITHIN_MS.failure)
    const before = this.incidents.filter((old) => old.resolvedAtMs === null || old.lastSeenAtMs >= forgetBeforeMs)
    const troubled = unique(
      before.flatMap((incident) => (incident.resolvedAtMs === null ? (incident.entities ?? incident.suspects) : [])),
    )
    const window = { startMs, endMs, troubled }
    const observations = observer.observe(summary)
    await buffer.append(environment, window, observations)

    const moment = this.momentOf(window)
    const range = { history: moment.history, knownGood, memory: this.memory, fromMs: endMs - spanMs('focus', window) }
    const assessment = assess({ ...range, live: true }, observer.directory)
    const isSilenced = (id: string): boolean => silenced.includes(id) || isMuted(config, environment, id, endMs)
    this.incidents = before.map((incident) =>
      incident.resolvedAtMs === null ? follow(this.adopt(incident, moment), moment, assessment) : incident,
    )
    this.raiseAlarms(moment, assessment, isSilenced)
    this.incidents = this.incidents.map((incident) => {
      const former = before.find(({ id }) => id === incident.id)
      if (this.held.has(incident.id)) return this.release(incident, moment, isSilenced)
      return withRevision(incident, moment, former !== undefined && failures(former) === 0 && failures(incident) > 0)
    })
    const held = this.incidents.filter(({ id }) => this.held.has(id))
    for (const id of this.held) if (!held.some((incident) => incident.id === id)) this.held.delete(id)
    return {
      incidents: this.incidents.filter((incident) => !before.includes(incident) && !held.includes(incident)),
      window,
      observations,
      state: { directory: observer.directory.state, held },
    }
  }

  /** At the end of a replay, gives what is still open one last revision. */
  finish(): Incident[] {
    const moment = this.momentOf(this.options.buffer.recentWindows(this.options.environment).at(-1))
    return this.incidents
      .filter(({ id, resolvedAtMs }) => !this.held.has(id) && resolvedAtMs === null)
      .filter(
        (incident) => !incident.checkpointsMs.includes(incident.lastSeenAtMs) && !hasOutlastedHistory(incident, moment),
      )
      .map((incident) => ({ ...incident, checkpointsMs: [...incident.checkpointsMs, incident.lastSeenAtMs] }))
  }

  private momentOf({ startMs, endMs }: SeriesWindow = { startMs: 0, endMs: 1 }): Moment {
    const { buffer, environment } = this.options
    const history = new History(buffer.all(environment), (key) => buffer.get(environment, key))
    return { window: { environment, startMs, endMs }, history }
  }

  private raiseAlarms(moment: Moment, assessment: Assessment, isSilenced: (id: string) => boolean): void {
    const { config } = this.options
    const { window, history } = moment
    for (const alarm of alarmsIn(assessment, history, window.endMs, config.sentinel.threshold)) {
      const isHeld = isSilenced(alarm.suspect.id)
      // A silenced problem never takes in one that is not.
      const index = this.incidents.findLastIndex(
        (incident) =>
          (isHeld || !this.held.has(incident.id) || incident.suspects.includes(alarm.suspect.id)) &&
          belongsTo(incident, alarm, assessment, moment, config.sentinel.reopenWithin),
      )
      const known = this.incidents[index]
      if (known) this.incidents[index] = withAlarm(known, alarm, assessment, moment)
      else {
        const incident = open(alarm, assessment, moment)
        this.incidents.push(incident)
        if (isHeld) this.held.add(incident.id)
      }
    }
  }

  /** An incident that was held back opens once its silence has ended, if its trouble has not. */
  private release(incident: Incident, { window: { endMs } }: Moment, isSilenced: (id: string) => boolean): Incident {
    if (incident.lastSeenAtMs < endMs || incident.suspects.every(isSilenced)) return incident
    this.held.delete(incident.id)
    return { ...incident, detectedAtMs: endMs, checkpointsMs: [endMs] }
  }

  /** An incident that an earlier release opened has no symptoms yet. */
  private adopt(incident: Incident, { history }: Moment): Incident {
    if (incident.symptoms) return incident
    const { knownGood, observer } = this.options
    const { suspects } = assess({ history, knownGood, fromMs: incident.startedAtMs }, observer.directory)
    const findings = suspects.filter(({ id }) => incident.suspects.includes(id)).flatMap((suspect) => suspect.findings)
    return { ...incident, symptoms: withSymptoms([], findings) }
  }
}
