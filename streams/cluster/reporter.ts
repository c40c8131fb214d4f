import { audit } from '../../analysis/kubernetes/audit.js'
import { HOUR, MINUTE } from '../../analysis/kubernetes/objects.js'
import { type ClusterObject, keyOf } from '../../schemas/cluster-objects.js'
import type { ClusterReport } from '../../schemas/cluster-report.js'
import type { ClusterUpdate, PodLogLine } from '../../schemas/cluster-state.js'
import type { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { DEFAULT_ENVIRONMENT } from '../../schemas/telemetry.js'
import type { SyncAt } from '../../store/cluster.js'
import type { Store } from '../../store/store.js'
import { hasMarker, withReport } from './marker.js'

/** After this long without word from the watch, the cluster's state is unknown. */
const STALE_MS = 2 * MINUTE
/** A container in back-off logs its failure only every five minutes. */
const LOG_MEMORY_MS = 6 * MINUTE
const KEPT_MS = 24 * HOUR
const UNSETTLED = 0.5

interface Known {
  sync: SyncAt
  objects: Map<string, ClusterObject>
}

function linesIn({ logs }: WindowSummary): PodLogLine[] {
  return logs
    .filter(({ service }) => service)
    .map(({ namespace, service, instance, sample, count, firstUs }) => ({
      namespace,
      source: service,
      pod: instance,
      text: sample,
      count,
      atMs: firstUs / 1000,
    }))
}

/** Gives each window the report of its cluster as it was at the window's end. All that it knows is in the store. */
export class ClusterReporter {
  private readonly known = new Map<string, Known>()

  constructor(
    private readonly store: Store,
    private readonly config: Config,
  ) {}

  async add(update: ClusterUpdate): Promise<void> {
    await this.store.cluster.put(update)
    const { environment, atMs, sync } = update
    if (atMs <= (this.known.get(environment)?.sync.atMs ?? 0)) this.known.delete(environment)
    if (sync?.fromMs === atMs) await this.store.cluster.prune(environment, atMs - KEPT_MS)
  }

  async complete(window: WindowSummary): Promise<WindowSummary> {
    const sync = await this.syncFor(window)
    return withReport(window, sync && (await this.report(window, ...sync)))
  }

  /** A watch that names no environment is joined to the named one as its telemetry is, and its marker shows where. */
  private async syncFor(window: WindowSummary): Promise<[environment: string, sync: SyncAt] | undefined> {
    for (const environment of hasMarker(window) ? [window.environment, DEFAULT_ENVIRONMENT] : [window.environment]) {
      const sync = await this.store.cluster.syncAt(environment, window.endMs)
      if (sync && sync.atMs > window.startMs - STALE_MS) return [environment, sync]
    }
    return undefined
  }

  private async report(window: WindowSummary, environment: string, sync: SyncAt): Promise<ClusterReport> {
    const { kubernetes } = this.config
    const objects = await this.objectsAt(environment, sync)
    const earlier = await this.store.windows.between(window.environment, window.endMs - LOG_MEMORY_MS, window.startMs)
    const state = { atMs: sync.atMs, objects, listed: sync.listed, logs: [...earlier, window].flatMap(linesIn) }
    const report = audit(state, kubernetes)
    const faults = report.faults
      .map((fault) =>
        sync.atMs - fault.sinceMs < kubernetes.settle
          ? { ...fault, confidence: Math.min(fault.confidence, UNSETTLED) }
          : fault,
      )
      .sort((a, b) => b.confidence - a.confidence)
    return { ...report, faults }
  }

  /** Reads only what has changed since the last window, when it can. */
  private async objectsAt(environment: string, sync: SyncAt): Promise<ClusterObject[]> {
    const last = this.known.get(environment)
    const known = last?.sync.fromMs === sync.fromMs && last.sync.atMs <= sync.atMs ? last : undefined
    const objects = known?.objects ?? new Map<string, ClusterObject>()
    this.known.delete(environment)
    const fromMs = known ? known.sync.atMs + 1 : sync.fromMs
    for (const { kind, namespace, name, object } of await this.store.cluster.latestVersions(
      environment,
      fromMs,
      sync.atMs,
    )) {
      if (object) objects.set(keyOf(kind, namespace, name), object)
      else objects.delete(keyOf(kind, namespace, name))
    }
    this.known.set(environment, { sync, objects })
    return [...objects.values()]
  }
}
