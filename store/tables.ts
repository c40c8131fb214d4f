import type { Kysely } from 'kysely'
import type { z } from 'zod'
import { EnvironmentError } from '../schemas/errors.js'
import type { AlertsTable, DeliveriesTable } from './alert-tables.js'
import type { SeriesTables } from './series-tables.js'

/** Flags are integers and documents are JSON text, which SQLite and PostgreSQL read alike. */
type Flag = 0 | 1

export interface Tables extends SeriesTables {
  migrations: { version: number }
  windows: {
    environment: string
    kind: 'observed' | 'known-good'
    end_ms: number
    format: string
    /** Of the bytes: it tells a cached window from one that has been replaced. */
    digest: string
    bytes: Uint8Array | ArrayBuffer
  }
  incidents: {
    id: string
    environment: string
    started_at_ms: number
    detected_at_ms: number
    resolved_at_ms: number | null
    /** Set with the change that calls for an investigation, and cleared once that has been asked for. */
    due: Flag
    body: string
  }
  diagnoses: { incident_id: string; sequence: number; started_at_ms: number; published: Flag; body: string }
  feedback: { incident_id: string; given_at_ms: number; reflected: Flag; body: string }
  feedback_history: { incident_id: string; given_at_ms: number; body: string }
  incident_list: { incident_id: string; sequence: number; started_at_ms: number } & Record<
    'environment' | 'severity' | 'state' | 'names' | 'teams' | 'words',
    string
  >
  /** `body` is null from when the object was deleted. */
  cluster_objects: {
    environment: string
    kind: string
    namespace: string
    name: string
    at_ms: number
    body: string | null
  }
  cluster_syncs: { environment: string; at_ms: number; body: string }
  sightings: { environment: string; body: string }
  alerts: AlertsTable
  deliveries: DeliveriesTable
  silences: { id: string; from_ms: number; until_ms: number; body: string }
  opinions: { incident_id: string; body: string }
  cases: { id: string; incident_id: string; body: string }
  answers: { incident_id: string; asked_at_ms: number; body: string }
  model_calls: { id: string; at_ms: number; tokens: number }
  sops: { name: string; version: number; body: string }
  experience: { incident_id: string; learned_at_ms: number; body: string }
}

export type Database = Kysely<Tables>

export function parseBody<Value>(contract: z.ZodType<Value>, row: { body: string }): Value {
  try {
    return contract.parse(JSON.parse(row.body))
  } catch (cause) {
    throw new EnvironmentError('the store holds a record that is damaged, or that a newer release wrote', { cause })
  }
}
