import { audit } from '../../analysis/kubernetes/audit.js'
import { changeRecord, pastRollouts } from '../../analysis/kubernetes/changes.js'
import { Cluster } from '../../analysis/kubernetes/cluster.js'
import { HOUR, latestMsIn, MINUTE } from '../../analysis/kubernetes/objects.js'
import { objectRedactor } from '../../analysis/kubernetes/redact.js'
import type { Workload } from '../../analysis/kubernetes/workloads.js'
import { secretScrubber } from '../../analysis/redaction/redact.js'
import { type ClusterObject, objectKey } from '../../schemas/cluster-objects.js'
import type { ClusterReport } from '../../schemas/cluster-report.js'
import type { ClusterState, Listing, PodLogLine } from '../../schemas/cluster-state.js'
import type { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { clusterMarker, withReport } from '../../streams/cluster/marker.js'

/** A snapshot stands for the cluster this long after it was taken, and explains this much time before. */
export const SNAPSHOT_REACH_MS = 15 * MINUTE
/** Logs are fetched after the objects, and may run this far past them. */
const LOG_LEAD_MS = 5 * MINUTE
const MAX_LINE_CHARS = 2000

/** A snapshot, as part of a recording. */
export interface RecordedCluster {
  environment: string
  state: ClusterState
  report: ClusterReport
}

/** Gathers the objects and pods' log lines of a cluster at one moment, and redacts them. */
export class Snapshot {
  private readonly objects = new Map<string, ClusterObject>()
  private readonly logs: PodLogLine[] = []
  private readonly redact: ReturnType<typeof objectRedactor>
  private readonly scrub: (text: string) => string
  private latestMs = 0
  private index: Cluster | undefined
  private listing: Listing[] | undefined
  /** False while it holds only events, or manifests that were never applied. */
  isPresent = false

  constructor(private readonly config: Config) {
    this.redact = objectRedactor(config)
    this.scrub = secretScrubber(config, MAX_LINE_CHARS)
  }

  /** The objects do not say when they were exported, so this is the latest time that any of them states. */
  get atMs(): number {
    return this.latestMs
  }

  /** Of two copies of an object, the later one stays. */
  add(object: ClusterObject): void {
    const [key, timeMs] = [objectKey(object), latestMsIn(object)]
    const known = this.objects.get(key)
    if (!known || latestMsIn(known) <= timeMs) this.objects.set(key, this.redact(object))
    this.latestMs = Math.max(this.latestMs, timeMs)
    this.isPresent ||= object.kind !== 'Event' && timeMs > 0
    this.index = undefined
  }

  /** For objects that came from the API server, when the time and the kinds that were listed are known. */
  declare(atMs: number, listed: Listing[]): void {
    this.latestMs = atMs
    this.listing = listed
    this.isPresent = true
    this.index = undefined
  }

  /** Whether a line of this time can bear on the snapshot. */
  covers(atMs: number | undefined): boolean {
    return (
      atMs === undefined || !this.isPresent || (atMs > this.atMs - SNAPSHOT_REACH_MS && atMs < this.atMs + LOG_LEAD_MS)
    )
  }

  addLog(lines: PodLogLine[]): void {
    for (const line of lines) this.logs.push({ ...line, text: this.scrub(line.text) })
  }

  get cluster(): Cluster {
    this.index ??= new Cluster({ ...this.state, logs: [] })
    return this.index
  }

  workloadNamed(name: string, namespace?: string): Workload | undefined {
    return this.isPresent ? this.cluster.workloadNamed(name, namespace) : undefined
  }

  /** What it adds to a recording's telemetry: its marker, and the rollouts of the hours before it. */
  records(): TelemetryRecord[] {
    const { environment } = this.config.kubernetes
    const rollouts = pastRollouts(this.cluster).filter(({ atMs }) => this.atMs - atMs < 2 * HOUR)
    // A range leaves out its end, and one that ends at the snapshot should hold it.
    return [
      ...rollouts.map((change) => changeRecord(change, environment)),
      clusterMarker(environment, this.atMs - 1, this.objects.size),
    ]
  }

  /** It belongs to the recording's environment, or of several to the configured one. */
  recorded([first = '', ...others]: string[]): RecordedCluster {
    const { state } = this
    const environment = others.length ? this.config.kubernetes.environment : first
    return { environment, state, report: audit(state, this.config.kubernetes) }
  }

  private get state(): ClusterState {
    const objects = [...this.objects.values()]
    const found = new Map(
      objects.map(({ kind, metadata: { namespace } }) => [`${kind}/${namespace}`, { kind, namespace }]),
    )
    return {
      atMs: this.atMs,
      objects,
      listed: this.listing ?? [...found.values()],
      logs: this.logs.filter(({ atMs }) => this.covers(atMs)),
    }
  }
}

/** Gives a recording's windows the report of its snapshot, from when it was taken. */
export function withSnapshot(window: WindowSummary, cluster: RecordedCluster | undefined): WindowSummary {
  if (window.environment !== cluster?.environment) return window
  const { atMs } = cluster.state
  return withReport(
    window,
    window.endMs >= atMs && window.startMs < atMs + SNAPSHOT_REACH_MS ? cluster.report : undefined,
  )
}
