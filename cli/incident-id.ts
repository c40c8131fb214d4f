import type { Diagnosis } from '../schemas/diagnosis.js'
import { InputError } from '../schemas/errors.js'
import type { Store } from '../store/store.js'

const SHOWN_MATCHES = 5

/** The latest diagnosis of the incident whose id is, or unambiguously begins with, `id`. */
export async function findDiagnosis(store: Store, id: string): Promise<Diagnosis> {
  const matches = id ? await store.diagnoses.idsStartingWith(id, SHOWN_MATCHES + 1) : []
  if (matches.length > 1 && !matches.includes(id)) {
    const shown = matches.slice(0, SHOWN_MATCHES).join(', ') + (matches.length > SHOWN_MATCHES ? ' and more' : '')
    throw new InputError(`"${id}" begins the ids of several incidents: ${shown}`)
  }
  const diagnosis = await store.diagnoses.get(matches.length === 1 ? (matches[0] ?? id) : id)
  if (!diagnosis) throw new InputError(`there is no incident "${id}" in this store; "faultline incidents" lists them`)
  return diagnosis
}
