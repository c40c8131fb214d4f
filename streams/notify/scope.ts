// Silences and routes are applied to an incident's own services, and never to others that were troubled at the time.
import { unique } from '../../analysis/collections.js'
import { matchesWildcard } from '../../analysis/wildcard.js'
import type { Match } from '../../schemas/config/alerts.js'
import { blamed, type Diagnosis, involvedNames } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import type { Store } from '../../store/store.js'
import { rank, statedCause } from './news.js'

/** The subjects of the alerts that opened it. Only the sentinel's incidents have symptoms. */
const alerted = (incident?: Incident): string[] => (incident?.symptoms ? [] : (incident?.entities ?? []))

/** Whom the incident is put down to: its cause, or until that is clear, all that it involves. */
function ownersOf(diagnosis: Diagnosis, incident: Incident | undefined): string[] {
  const cause = statedCause(diagnosis)
  return cause ? [cause] : unique([...involvedNames(diagnosis), ...(incident?.suspects ?? []), ...alerted(incident)])
}

/** A silence on a mere guess must not hide the incident, so every owner has to be silenced. */
export async function isSilenced({ silences, incidents }: Store, diagnosis: Diagnosis, atMs: number): Promise<boolean> {
  const active = (await silences.active(atMs)).filter(({ environment }) => environment === diagnosis.environment)
  if (active.length === 0) return false
  const silenced = new Set(active.map(({ component }) => component))
  const [first] = diagnosis.causes
  if (first && silenced.has(first.component)) silenced.add(blamed(first))
  const owners = ownersOf(diagnosis, await incidents.get(diagnosis.incidentId))
  return owners.length > 0 && owners.every((name) => silenced.has(name))
}

export function isRouted(match: Match, diagnosis: Diagnosis, incident: Incident | undefined): boolean {
  const fits = (patterns: string[] | undefined, names: string[]): boolean =>
    !patterns || patterns.some((pattern) => names.some((name) => matchesWildcard(pattern, name)))
  return (
    fits(match.service, ownersOf(diagnosis, incident)) &&
    fits(match.team, diagnosis.teams ?? []) &&
    fits(match.environment, [diagnosis.environment]) &&
    rank(diagnosis.severity) >= rank(match.minSeverity ?? 'minor')
  )
}
