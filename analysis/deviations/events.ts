import type { EventRow } from '../../schemas/summary.js'
import { entry, groupBy } from '../collections.js'
import type { Outline } from '../series/outline.js'
import type { Role } from '../series/signal.js'
import { keyOf } from '../summaries/merge.js'
import type { Deviation } from './deviation.js'

/** A change made up to this long before a fault may have caused it. */
export const CHANGE_REACH_MS = 15 * 60_000

const ROLES: Record<EventRow['kind'], Role> = {
  deploy: 'deploy',
  change: 'change',
  restart: 'restarts',
  oom: 'oom',
  alert: 'alert',
  scale: 'change',
  rollback: 'deploy',
}

interface Occurrence {
  event: EventRow
  window: Outline
}

/** A service that reports a version it never had before was deployed, whether or not anybody said so. */
function newVersions(windows: readonly Outline[]): Occurrence[] {
  const seen = new Map<string, string[]>()
  const found: Occurrence[] = []
  for (const window of windows) {
    const versioned = window.placements.filter((row) => row.version !== '')
    const known = new Set(versioned.map((row) => row.service).filter((service) => seen.has(service)))
    for (const { service, version, ...place } of versioned) {
      const versions = entry(seen, service, () => [])
      if (versions.includes(version)) continue
      const text = `version ${version} appeared, after ${versions.at(-1)}`
      if (known.has(service))
        found.push({ window, event: { service, ...place, kind: 'deploy', text, timeUs: window.startMs * 1000 } })
      versions.push(version)
    }
  }
  return found
}

/** Events in the range, and changes shortly before it, as deviations from having none. */
export function eventDeviations(windows: readonly Outline[], fromMs: number): Deviation[] {
  const reported = windows.flatMap((window) => window.events.map((event) => ({ event, window })))
  const relevant = [...reported, ...newVersions(windows)]
    .filter(
      ({ event, window }) =>
        window.endMs > fromMs - (event.kind === 'deploy' || event.kind === 'change' ? CHANGE_REACH_MS : 0),
    )
    .filter(({ event }) => event.service || event.node)
    .sort((a, b) => a.event.timeUs - b.event.timeUs)
  return [...groupBy(relevant, ({ event }) => keyOf('event', event.service || event.node, event.kind))].flatMap(
    ([key, same]) => {
      const stretch = [...groupBy(same, ({ window }) => window)].map(([{ startMs, endMs }, occurrences]) => {
        const pods = occurrences.map(({ event }) => ({ instance: event.instance, value: 1 }))
        return { startMs, endMs, value: occurrences.length, weight: 1, pods }
      })
      const [first, latest] = [same[0]?.event, stretch.at(-1)]
      if (!first || !latest) return []
      const owner = first.service || first.node
      return {
        signal: {
          key,
          modality: 'event',
          role: ROLES[first.kind],
          scale: 'amount',
          owner,
          ownerIsNode: !first.service,
          name: first.text,
          unit: '',
        },
        direction: 'up',
        baseline: 0,
        observed: same.length,
        effect: same.length,
        // An event is no measurement, so there is no noise to doubt it by.
        sigmas: Number.MAX_VALUE,
        harm: same.length,
        strength: (same.length + 1) / (same.length + 2),
        novelty: 1,
        stretch,
        latest,
        intervalMs: latest.endMs - latest.startMs,
        // What an event did outlives it.
        hasEnded: false,
        sinceMs: Math.floor(first.timeUs / 1000),
        shape: same.length === 1 ? 'single spike' : 'multiple spikes',
        isDisturbed: (value) => value > 0,
      }
    },
  )
}
