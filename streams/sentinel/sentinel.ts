import { knownGoodOf, resumeObserver, storedState } from '../../activities/series.js'
import { historyWindows } from '../../analysis/history.js'
import { SeriesBuffer } from '../../analysis/memory/series-buffer.js'
import type { Config } from '../../schemas/config/config.js'
import type { Incident } from '../../schemas/incident.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Store } from '../../store/store.js'
import { isNews } from './lifecycle.js'
import { type Outcome, Watch } from './watch.js'

const REMEMBERED_INCIDENTS = 100
/** An investigation's baseline ends where its incident began. With these, an early revision need not read the store. */
const SPARE_WINDOWS = 15
const PRUNE_EVERY_MS = 600_000
/** A restart and the status pages read whole windows this far back. Of older ones, the readings say all that is needed. */
export const WHOLE_WINDOWS_MS = 20 * 60_000

export interface SentinelOptions {
  store: Store
  config: Config
  /**
   * Called at least once after each change that is worth a diagnosis; a repeat must be harmless. Unset: such incidents
   * stay marked as due in the store, for the caller to take.
   */
  investigate?(incident: Incident): Promise<void>
  /** Called while a history is read back, which takes minutes in a large system. */
  heartbeat?(): Promise<void>
}

function needsInvestigation(before: Incident | undefined, after: Incident, warmingUntilMs: number): boolean {
  // Of the faults in a warm-up, only one that outlasts it is news.
  if ((before ?? after).lastSeenAtMs <= warmingUntilMs) return after.lastSeenAtMs > warmingUntilMs
  return isNews(before, after)
}

/** Makes each environment's Watch durable. The store is the truth, and a Watch is only a cache of it. Await each call. */
export class Sentinel {
  private readonly watches = new Map<string, { watch: Watch; throughMs: number }>()

  constructor(private readonly options: SentinelOptions) {}

  /** Takes a whole, merged window. One that is not later than the environment's latest is ignored. */
  async observe(summary: WindowSummary, warmingUntilMs = 0): Promise<void> {
    const { store } = this.options
    const { environment, startMs, endMs } = summary
    const storedThroughMs = await store.windows.latestEndMs(environment)
    if (storedThroughMs === undefined || endMs > storedThroughMs) {
      const silences = (await store.silences.active(endMs)).filter((silence) => silence.environment === environment)
      const silenced = silences.map((silence) => silence.component)
      const watch = await this.takeWatch(environment, storedThroughMs, endMs - startMs)
      const outcome = await watch.observe(summary, silenced)
      await this.record(outcome.incidents, warmingUntilMs, { ...outcome, summary })
      this.watches.set(environment, { watch, throughMs: endMs })
      store.readThrough(environment, watch.buffer, endMs)
      await store.windows.thin(environment, (storedThroughMs ?? endMs) - WHOLE_WINDOWS_MS, endMs - WHOLE_WINDOWS_MS)
      if (Math.floor(endMs / PRUNE_EVERY_MS) !== Math.floor((storedThroughMs ?? 0) / PRUNE_EVERY_MS)) {
        // A clock that is far ahead must not age everything out.
        await store.prune(environment, Math.min(endMs, Date.now()))
      }
    }
    await this.resume()
  }

  /** At the end of a replay: gives each open incident a last checkpoint. */
  async finish(): Promise<void> {
    const { store } = this.options
    const open = (await store.incidents.all()).filter((incident) => incident.resolvedAtMs === null)
    for (const environment of new Set(open.map((incident) => incident.environment))) {
      const [last] = await store.windows.latest(environment, Number.MAX_SAFE_INTEGER, 1)
      if (!last) continue
      const watch = await this.takeWatch(environment, last.endMs, last.endMs - last.startMs)
      await this.record(watch.finish())
    }
    await this.resume()
  }

  /** Asks for the investigations that are due, including any that a crash left unasked. */
  async resume(): Promise<void> {
    const { store, investigate } = this.options
    if (!investigate) return
    for (const incident of await store.incidents.due()) {
      await investigate(incident)
      await store.incidents.clearDue(incident)
    }
  }

  /** The Watch leaves the cache until its changes are stored, so a failed write cannot leave it ahead of the store. */
  private async takeWatch(environment: string, storedThroughMs: number | undefined, windowMs: number): Promise<Watch> {
    const { store, config, heartbeat } = this.options
    const cached = this.watches.get(environment)
    this.watches.delete(environment)
    // They differ when another process has watched this environment in the meantime.
    if (cached && cached.throughMs === storedThroughMs) return cached.watch
    const observer = await resumeObserver(store, config, environment, storedThroughMs ?? 0, heartbeat)
    const buffer = new SeriesBuffer({ windows: historyWindows(windowMs), spareWindows: SPARE_WINDOWS })
    await buffer.load(environment, store.series)
    return new Watch({
      environment,
      config,
      observer,
      buffer,
      knownGood: await knownGoodOf(store, config, environment),
      incidents: await store.incidents.latest(environment, REMEMBERED_INCIDENTS),
      held: (await storedState(store, environment))?.held,
    })
  }

  private record(changed: Incident[], warmingUntilMs = 0, read?: Outcome & { summary: WindowSummary }): Promise<void> {
    return this.options.store.atomically(async ({ windows, series, incidents }) => {
      if (read) {
        await windows.put(read.summary)
        await series.append(read.summary.environment, read.window, read.observations, read.state)
      }
      for (const incident of changed) {
        const due = needsInvestigation(await incidents.get(incident.id), incident, warmingUntilMs)
        await incidents.put(incident, { due })
      }
    })
  }
}
