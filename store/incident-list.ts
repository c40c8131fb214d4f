// One small row for each incident, from its latest diagnosis, so that filters and search read no whole diagnoses.
import { sql } from 'kysely'
import { Diagnosis, type IncidentState, involvedNames, type Severity, stateOf } from '../schemas/diagnosis.js'
import { handedOver } from './alerts.js'
import type { Database, Tables } from './tables.js'

/** An incident must fit every field given. */
export interface IncidentFilter {
  environment?: string
  /** A service or node that it blames or harmed, in any letter case. */
  service?: string
  team?: string
  severity?: Severity
  states?: IncidentState[]
  /** Words that must all be in its id, names, type, summary or harm. */
  search?: string
  /** The id of the last incident of the page before. */
  before?: string
}

const delimited = (names: string[]): string => `\n${names.join('\n')}\n`.toLowerCase()

function rowOf(diagnosis: Diagnosis): Tables['incident_list'] {
  const { incidentId, sequence, environment, severity, summary, harm, causes, teams = [] } = diagnosis
  const names = involvedNames(diagnosis)
  const words = [incidentId, environment, ...names, ...teams, causes[0]?.type, causes[0]?.reason, summary, harm]
  return {
    incident_id: incidentId,
    sequence,
    started_at_ms: Date.parse(diagnosis.startedAt),
    environment,
    severity,
    state: stateOf(diagnosis),
    names: delimited(names),
    teams: delimited(teams),
    words: words.join(' ').toLowerCase(),
  }
}

/** An earlier diagnosis never replaces a later one. */
export async function listIncident(db: Database, diagnosis: Diagnosis): Promise<void> {
  const row = rowOf(diagnosis)
  await db
    .insertInto('incident_list')
    .values(row)
    .onConflict((conflict) =>
      conflict.column('incident_id').doUpdateSet(row).where('incident_list.sequence', '<=', row.sequence),
    )
    .execute()
}

const contains = (column: 'names' | 'teams' | 'words', text: string) =>
  sql<boolean>`${sql.ref(column)} like ${`%${text.toLowerCase().replace(/[!%_]/g, '!$&')}%`} escape '!'`

/** Newest first. */
export function selectListed(db: Database, filter: IncidentFilter) {
  const { environment, service, team, severity, states, search = '', before } = filter
  let query = db
    .selectFrom('incident_list')
    .select(['incident_id', 'sequence', 'started_at_ms'])
    .where('incident_id', 'not in', handedOver(db))
  if (environment) query = query.where('environment', '=', environment)
  if (severity) query = query.where('severity', '=', severity)
  if (states) query = query.where('state', 'in', states)
  if (service) query = query.where(contains('names', delimited([service])))
  if (team) query = query.where(contains('teams', delimited([team])))
  for (const word of search.split(/\s+/).filter(Boolean)) query = query.where(contains('words', word))
  if (before) {
    const lastMs = db.selectFrom('incident_list').select('started_at_ms').where('incident_id', '=', before)
    query = query.where((row) =>
      row.or([row('started_at_ms', '<', lastMs), row('started_at_ms', '=', lastMs).and('incident_id', '>', before)]),
    )
  }
  return query.orderBy('started_at_ms', 'desc').orderBy('incident_id')
}

/** A migration. A diagnosis that is not valid stays in its table, and is left off the list. */
export async function createIncidentList(db: Database): Promise<void> {
  let table = db.schema
    .createTable('incident_list')
    .addColumn('incident_id', 'text', (column) => column.notNull().primaryKey())
    .addColumn('sequence', 'integer', (column) => column.notNull())
    .addColumn('started_at_ms', 'bigint', (column) => column.notNull())
  for (const name of ['environment', 'severity', 'state', 'names', 'teams', 'words']) {
    table = table.addColumn(name, 'text', (column) => column.notNull())
  }
  await table.execute()
  await db.schema.createIndex('incident_list_by_time').on('incident_list').column('started_at_ms').execute()
  for (const { incident_id } of await db.selectFrom('diagnoses').select('incident_id').distinct().execute()) {
    const history = db.selectFrom('diagnoses').select('body').where('incident_id', '=', incident_id)
    const { body } = await history.orderBy('sequence', 'desc').limit(1).executeTakeFirstOrThrow()
    const { data } = Diagnosis.safeParse(JSON.parse(body))
    if (data) await listIncident(db, data)
  }
}
