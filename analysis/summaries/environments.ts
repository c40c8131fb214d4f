import type { PlacementRow, SummaryRows, WindowSummary } from '../../schemas/summary.js'
import { DEFAULT_ENVIRONMENT, type Resource } from '../../schemas/telemetry.js'
import { entry, groupBy } from '../collections.js'
import { compareText, keyOf, lossesOf, mapTables, mergeSummaries, TABLE_NAMES } from './merge.js'

/** How long a pod, service or node is remembered as an environment's. */
export const ENVIRONMENT_MEMORY_MS = 10 * 60_000

type Sender = Pick<Resource, 'service' | 'namespace'> & Partial<Pick<Resource, 'instance' | 'node'>>

const copyKey = ({ service, namespace, instance = '', node = '' }: Sender): string =>
  keyOf('joined', service, namespace, instance, service ? '' : node)

/** The best clue comes first. A namespace only tells apart pods or services of one name. */
function cluesOf({ service, namespace, instance, node }: Sender): string[] {
  return [
    instance && keyOf('pod', instance, namespace),
    instance && keyOf('pod', instance),
    service && keyOf('service', service, namespace),
    service && keyOf('service', service),
    node && keyOf('node', node),
  ].filter((clue) => clue !== undefined && clue !== '') as string[]
}

const ANYTHING = ''

/** Which named environments each pod, service and node has been seen in. */
export class KnownEnvironments {
  /** For each clue, when each environment last had it. */
  private readonly seen = new Map<string, Map<string, number>>()

  /** A sender that was only `joined` to the environment stays in it, but is no clue for others. */
  add(environment: string, sender: Sender & Pick<PlacementRow, 'joined'>, atMs = 0): void {
    if (environment === DEFAULT_ENVIRONMENT) return
    for (const clue of [ANYTHING, ...(sender.joined ? [copyKey(sender)] : cluesOf(sender))])
      entry(this.seen, clue, () => new Map()).set(environment, atMs)
  }

  forgetThrough(timeMs: number): void {
    for (const [clue, environments] of this.seen) {
      for (const [environment, atMs] of environments) if (atMs <= timeMs) environments.delete(environment)
      if (environments.size === 0) this.seen.delete(clue)
    }
  }

  /** For a sender that states none: the only named environment, or the only one with its pod, service or node. */
  environmentOf(sender: Sender): string {
    const only = (clue: string): string | undefined => {
      const environments = this.seen.get(clue)
      return environments?.size === 1 ? [...environments.keys()][0] : undefined
    }
    return only(ANYTHING) ?? [...cluesOf(sender), copyKey(sender)].map(only).find(Boolean) ?? DEFAULT_ENVIRONMENT
  }
}

/** Moves the rows of telemetry that states no environment into the windows of the environments that they belong to. */
export class EnvironmentJoiner {
  private readonly known = new KnownEnvironments()

  /** Giving it the last `ENVIRONMENT_MEMORY_MS` of what `join` returned, oldest first, rebuilds its state. */
  remember({ environment, placements, endMs }: WindowSummary): void {
    for (const placement of placements) this.known.add(environment, placement, endMs)
  }

  /** Takes whole windows, oldest first, with all the environments of each. */
  join(windows: readonly WindowSummary[]): WindowSummary[] {
    return [...groupBy(windows, ({ endMs }) => endMs).values()].flatMap((together) => {
      const joined = this.joinOne(together)
      for (const window of joined) this.remember(window)
      return joined
    })
  }

  private joinOne(windows: WindowSummary[]): WindowSummary[] {
    this.known.forgetThrough((windows[0]?.startMs ?? 0) - ENVIRONMENT_MEMORY_MS)
    const unnamed = windows.find(({ environment }) => environment === DEFAULT_ENVIRONMENT)
    if (!unnamed) return windows
    const named = windows.filter((window) => window !== unnamed)
    for (const window of named) this.remember(window)
    return [...groupBy([...named, ...this.share(unnamed)], ({ environment }) => environment)]
      .sort(([a], [b]) => compareText(a, b))
      .map(([, parts]) => (parts.length === 1 ? (parts[0] as WindowSummary) : mergeSummaries(parts)))
  }

  private share(window: WindowSummary): WindowSummary[] {
    // The rows of spans name no node, so they go where their pod's placement does.
    const decided = new Map<string, string>()
    const environmentOf = (sender: Sender): string =>
      entry(decided, copyKey(sender), () => this.known.environmentOf(sender))
    const tables = new Map(TABLE_NAMES.map((table) => [table, groupBy<Sender, string>(window[table], environmentOf)]))
    const senders = groupBy(window.lateSenders, environmentOf)
    const environments = [...new Set(decided.values())]
    if (environments.every((environment) => environment === DEFAULT_ENVIRONMENT)) return [window]
    return environments.map((environment) => {
      const rows: SummaryRows = mapTables((table) => (tables.get(table)?.get(environment) ?? []) as never)
      if (environment !== DEFAULT_ENVIRONMENT)
        rows.placements = rows.placements.map((row) => ({ ...row, joined: true }))
      const lateSenders = senders.get(environment) ?? []
      return { ...window, environment, ...rows, ...lossesOf(lateSenders), lateSenders }
    })
  }
}
