import { type Entry, entriesOf } from '../../activities/knowledge/entries.js'
import { RECALLED_ENTRIES } from '../../activities/knowledge/recall.js'
import { unique } from '../../analysis/collections.js'
import { jsonLine, plain, warn } from '../../io/terminal.js'
import { InputError } from '../../schemas/errors.js'
import type { Experience } from '../../schemas/experience.js'
import { Expert } from '../../schemas/team.js'
import { listed, renderEntries, renderExperience } from '../render/knowledge.js'
import { type StoreFlags, withKnowledgeStore } from '../sops/store.js'

const SHOWN_MATCHES = 5

export interface KnowledgeFlags extends StoreFlags {
  about?: string
}

/** The entries that diagnoses draw on. */
function entriesInUse(experience: Experience[]): Entry[] {
  return Expert.options.toReversed().flatMap((expert) => entriesOf(expert, experience.slice(0, RECALLED_ENTRIES)))
}

function find(experience: Experience[], id: string): Experience {
  const matches = id ? experience.filter(({ incidentId }) => incidentId.startsWith(id)) : []
  const found = matches.length === 1 ? matches[0] : matches.find(({ incidentId }) => incidentId === id)
  if (found) return found
  if (!matches.length)
    throw new InputError(`nothing was learned from "${id}"; "faultline knowledge list" shows what was`)
  const ids = matches.slice(0, SHOWN_MATCHES).map(({ incidentId }) => incidentId)
  throw new InputError(`"${id}" begins the ids of ${matches.length} incidents, such as ${ids.join(', ')}`)
}

export function list(flags: KnowledgeFlags): Promise<void> {
  return withKnowledgeStore(flags, async ({ knowledge }) => {
    const experience = await knowledge.experience(RECALLED_ENTRIES + 1)
    const entries = entriesInUse(experience)
      .map(listed)
      .filter(({ about }) => about === (flags.about ?? about))
    if (flags.json) for (const entry of entries) console.log(jsonLine(entry))
    else console.log(entries.length ? renderEntries(entries) : 'Nothing yet. It learns from "faultline feedback".')
    if (experience.length > RECALLED_ENTRIES) warn(`only the latest ${RECALLED_ENTRIES} incidents are drawn on`)
  })
}

export function show(id: string, flags: KnowledgeFlags): Promise<void> {
  return withKnowledgeStore(flags, async ({ knowledge }) => {
    const experience = await knowledge.experience()
    const past = find(experience, id)
    const entries = entriesInUse(experience)
      .filter(({ incidents, overruled }) => incidents.includes(past) || overruled.includes(past))
      .map(listed)
    console.log(flags.json ? jsonLine({ ...past, entries }) : renderExperience(past, entries))
  })
}

/** Forgets none unless every id is found. */
export function forget(ids: string[], flags: KnowledgeFlags): Promise<void> {
  return withKnowledgeStore(flags, async ({ knowledge }) => {
    const experience = await knowledge.experience()
    const found = unique(ids.map((id) => find(experience, id).incidentId))
    await knowledge.forget(found)
    console.log(plain(`Forgot what ${found.join(', ')} taught.`))
  })
}
