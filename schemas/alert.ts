import { z } from 'zod'
import { Cause } from './diagnosis.js'

/** On every alert that Faultline itself raises, so that it is known when it comes back. */
export const OWN_ALERT_LABEL = 'faultline_incident'

const Time = z.iso.datetime({ offset: true })
const Labels = z.record(z.string(), z.string())

/** One alert as Alertmanager spells it. Other fields are kept. */
export const Alert = z.looseObject({
  status: z.enum(['firing', 'resolved']).optional(),
  labels: Labels.refine((labels) => Object.keys(labels).length > 0, 'expected at least one label'),
  annotations: Labels.nullish(),
  startsAt: Time.optional(),
  endsAt: Time.optional(),
})
export type Alert = z.infer<typeof Alert>

export const EnrichedAlert = z.object({
  schemaVersion: z.literal(1),
  /** Made from the labels and the start, so it is the same from firing to resolved. */
  alertId: z.string(),
  /** Counts up from 1 with each update of the alert; a consumer keeps the highest. */
  sequence: z.int(),
  receivedAt: z.iso.datetime(),
  /** The original, as last received. */
  alert: Alert,
  environment: z.string(),
  /** The service or node that the alert is about, if its labels say. */
  component: z.string().optional(),
  status: z.enum(['unexplained', 'investigating', 'inconclusive', 'diagnosed']),
  /** Whether the alert is about the cause itself, or about something that suffers from it. */
  role: z.enum(['unknown', 'cause', 'symptom']),
  cause: Cause.omit({ confidence: true, evidence: true }).optional(),
  confidence: z.number().optional(),
  summary: z.string(),
  incidentId: z.string().optional(),
  link: z.string().optional(),
})
export type EnrichedAlert = z.infer<typeof EnrichedAlert>

/** What is known of an alert from the messages about it. */
export const ReceivedAlert = z.object({
  id: z.string(),
  /** Of the labels alone. */
  fingerprint: z.string(),
  alert: Alert,
  receivedAtMs: z.int(),
  startsAtMs: z.int(),
  /** Null while it fires. */
  endsAtMs: z.int().nullable(),
})
export type ReceivedAlert = z.infer<typeof ReceivedAlert>

/** What the enricher has done about an alert. */
export const AlertProgress = z.object({
  sentAsEvidence: z.boolean().default(false),
  /** The investigation that it started or shares, even once another incident explains it. */
  investigationId: z.string().optional(),
  enriched: EnrichedAlert.optional(),
  publishedSequence: z.int().default(0),
})
export type AlertProgress = z.infer<typeof AlertProgress>
