// A mistyped name would silence nothing or become a headline, so names are checked against those that Faultline has seen.
import editDistance from 'damerau-levenshtein'
import { best, unique } from '../../analysis/collections.js'
import type { Entity } from '../../analysis/entities/directory.js'
import { blamed, type Diagnosis, involvedNames } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import type { Store } from '../../store/store.js'
import { storedState } from '../series.js'

/** Long enough to include a nightly job. */
const RECENT_MS = 25 * 3_600_000
const RECENT_INCIDENTS = 20
const MAX_SUGGESTIONS = 3
/** One slip is allowed for this many characters, and at most two in all. */
const CHARACTERS_PER_SLIP = 4

/** Every service and node in a diagnosis, its causes first. */
export function mentionedNames({ causes, evidence, calls, correction }: Diagnosis): string[] {
  const named = [...causes, ...(correction?.original.causes ?? []), ...evidence].map(blamed)
  return unique([...named, ...calls.flatMap((call) => [call.caller, call.callee])])
}

/** What has shown in an environment's telemetry or its cluster lately. */
export async function recentEntities(store: Store, environment: string): Promise<Entity[]> {
  const entities = (await storedState(store, environment))?.directory.entities ?? []
  const latestMs = best(entities, ({ lastMs }) => lastMs)?.lastMs ?? 0
  return entities.filter(({ lastMs }) => latestMs - lastMs <= RECENT_MS)
}

/** The services and nodes of an environment, as diagnoses name them, sorted. Recent incidents add those that have gone. */
export async function knownNames(store: Store, environment: string): Promise<string[]> {
  const incidents = await store.diagnoses.list({ environment }, RECENT_INCIDENTS)
  const names = [...(await recentEntities(store, environment)).map(({ id }) => id), ...incidents.flatMap(involvedNames)]
  return unique(names).filter(Boolean).sort()
}

/** The known names that this may be a slip for, nearest first. `shard-1` is no slip for `shard-2`. */
export function similarNames(name: string, known: readonly string[]): string[] {
  const allowed = Math.min(2, Math.floor(name.length / CHARACTERS_PER_SLIP))
  const lettersOf = (text: string): string => text.replace(/\d+/g, '0')
  return known
    .filter((other) => Math.abs(other.length - name.length) <= allowed && lettersOf(other) !== lettersOf(name))
    .map((other) => ({ other, slips: editDistance(name.toLowerCase(), other.toLowerCase()).steps }))
    .filter(({ slips }) => slips <= allowed)
    .sort((a, b) => a.slips - b.slips)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ other }) => other)
}

export class UnknownName extends InputError {
  constructor(
    name: string,
    readonly suggestions: string[],
  ) {
    const hint = suggestions.length > 0 ? ` Did you mean ${suggestions.join(' or ')}?` : ''
    super(`Faultline has seen no service or node called "${name}".${hint}`)
  }
}

/** What becomes of an unknown name. A person at a form is asked about `any`; a program is refused only a `slip`. */
export type Questioning = 'any' | 'slip' | 'none'

/** Throws an UnknownName if the name is to be questioned. */
export function checkName(name: string, known: readonly string[], questioning: Questioning): void {
  if (questioning === 'none' || known.includes(name)) return
  const suggestions = similarNames(name, known)
  if (suggestions.length > 0 || questioning === 'any') throw new UnknownName(name, suggestions)
}
