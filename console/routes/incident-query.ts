// The filters and pages of the list of incidents, the same for the page and the API.
import { z } from 'zod'
import { type Diagnosis, IncidentState, Severity } from '../../schemas/diagnosis.js'
import type { Store } from '../../store/store.js'
import { checked } from './requests.js'

export const MAX_LISTED = 200

const Word = z.string('Give it once.').trim().max(200, 'Keep it to 200 characters.')
const oneOf = <Choice extends string>(choices: Choice[]) => z.enum(choices, `Choose from ${choices.join(', ')}.`)

const IncidentQuery = z
  .object({
    ...{ environment: Word, service: Word, team: Word, q: Word, before: Word },
    severity: oneOf(Severity.options),
    state: oneOf(IncidentState.options),
    limit: z
      .string()
      .regex(/^[1-9]\d*$/, 'Give a whole number.')
      .refine((text) => Number(text) <= MAX_LISTED, `A page holds at most ${MAX_LISTED}.`),
  })
  .partial()
export type IncidentQuery = z.infer<typeof IncidentQuery>

/** A form sends its empty fields too. */
export function readIncidentQuery(query: unknown): IncidentQuery {
  return checked(IncidentQuery, Object.fromEntries(Object.entries(query ?? {}).filter(([, value]) => value !== '')))
}

interface IncidentPage {
  diagnoses: Diagnosis[]
  /** The query string of the next page, if there is one. */
  older?: string
}

/** Newest first. `among` narrows the states further than the query does. */
export async function findIncidents(
  store: Store,
  query: IncidentQuery,
  defaultLimit: number,
  among: IncidentState[] = IncidentState.options,
): Promise<IncidentPage> {
  const { q: search, state, limit, ...filter } = query
  const states = among.filter((each) => each === (state ?? each))
  const count = Number(limit ?? defaultLimit)
  const found = states.length > 0 ? await store.diagnoses.list({ ...filter, search, states }, count + 1) : []
  const before = found.length > count && found[count - 1]?.incidentId
  return {
    diagnoses: found.slice(0, count),
    older: before ? `?${new URLSearchParams({ ...query, before })}` : undefined,
  }
}
