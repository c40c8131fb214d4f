// All that the store knows of one incident, for its page and its postmortem.
import { redactNote } from '../analysis/redaction/note.js'
import type { EnrichedAlert } from '../schemas/alert.js'
import type { Config } from '../schemas/config/config.js'
import { blamed, type Diagnosis, type Evidence } from '../schemas/diagnosis.js'
import type { Feedback } from '../schemas/feedback.js'
import type { Answer } from '../schemas/question.js'
import type { Store } from '../store/store.js'
import { readCharts } from './charts.js'

const SHOWN_ALERTS = 50
const SHOWN_ANSWERS = 20
/** Charts go on this long after the incident, to show that the recovery held. */
const AFTERMATH_MS = 5 * 60_000
const LEAD_IN_MS = 15 * 60_000

export interface GivenVerdict extends Feedback {
  /** For a diagnosis that was marked wrong: whom it blamed. */
  rejected?: string
}

export interface IncidentRecord {
  diagnosis: Diagnosis
  /** Oldest first. The last one stands. */
  verdicts?: readonly GivenVerdict[]
  /** Newest first. */
  alerts?: readonly EnrichedAlert[]
  /** Oldest first. */
  answers?: readonly Answer[]
}

/** Oldest first. One that only repeats the one before, as a double click does, is left out. */
async function readVerdicts(store: Store, incidentId: string): Promise<GivenVerdict[]> {
  const gist = (one?: Feedback): string => JSON.stringify({ ...one, givenAtMs: 0 })
  const history = await store.knowledge.feedbackHistory(incidentId)
  const verdicts: GivenVerdict[] = []
  for (const feedback of history.filter((one, index) => gist(one) !== gist(history[index - 1]))) {
    const [cause] =
      (feedback.cause ? undefined : await store.diagnoses.get(incidentId, feedback.sequence))?.causes ?? []
    verdicts.push({ ...feedback, rejected: cause && blamed(cause) })
  }
  return verdicts
}

export function withVerdicts(store: Store, diagnoses: Diagnosis[]): Promise<IncidentRecord[]> {
  return Promise.all(
    diagnoses.map(async (diagnosis) => ({ diagnosis, verdicts: await readVerdicts(store, diagnosis.incidentId) })),
  )
}

/** Alerts are stored as they came. Only the two texts that are shown are kept here, redacted as log lines are. */
function redacted(enriched: EnrichedAlert, config: Config): EnrichedAlert {
  const { labels, annotations } = enriched.alert
  const alertname = redactNote(labels.alertname, config) ?? 'Unnamed'
  const summary = redactNote(annotations?.summary, config) ?? ''
  return { ...enriched, alert: { ...enriched.alert, labels: { alertname }, annotations: { summary } } }
}

export async function readIncidentRecord(
  store: Store,
  config: Config,
  diagnosis: Diagnosis,
): Promise<Required<IncidentRecord>> {
  const alerts = await store.alerts.enriched(SHOWN_ALERTS, diagnosis.incidentId)
  const verdicts = await readVerdicts(store, diagnosis.incidentId)
  const answers = await store.answers.about(diagnosis.incidentId, SHOWN_ANSWERS)
  return { diagnosis, verdicts, answers, alerts: alerts.map((alert) => redacted(alert, config)) }
}

/** How far the incident's charts can reach now. */
export async function chartsEndMs(
  store: Store,
  { environment, asOf, resolvedAt, detectedAt }: Diagnosis,
): Promise<number> {
  // The series in the store are live ones, and not those of the files that `diagnose` read.
  const latestMs = detectedAt ? ((await store.windows.latestEndMs(environment)) ?? 0) : 0
  const limitMs = resolvedAt ? Date.parse(resolvedAt) + AFTERMATH_MS : latestMs
  return Math.max(Date.parse(asOf), Math.min(latestMs, limitMs))
}

/** A diagnosis charts its evidence up to `asOf`. This adds the stored readings that came later, and any missing chart. */
export async function withLaterReadings(store: Store, diagnosis: Diagnosis, toMs: number): Promise<Diagnosis> {
  const { environment, startedAt, evidence, detectedAt } = diagnosis
  const keys = evidence.flatMap(({ key, modality }) => (key && modality !== 'event' ? key : []))
  if (keys.length === 0 || !detectedAt) return diagnosis
  const charts = await readCharts(store, { environment, keys, fromMs: Date.parse(startedAt) - LEAD_IN_MS, toMs })
  const extended = (fact: Evidence): Evidence => {
    const chart = charts.find(({ signal }) => signal.key === fact.key)
    const points = chart?.pointsOf(fact.component) ?? []
    const later = points.filter(({ atMs }) => atMs > (fact.points.at(-1)?.atMs ?? 0))
    // A new error is stated as a count, and its series is a share of the log.
    return chart && later.length > 0 ? { ...fact, unit: chart.signal.unit, points: [...fact.points, ...later] } : fact
  }
  return { ...diagnosis, evidence: evidence.map(extended) }
}

/** The record, with charts through the recovery. */
export async function readPostmortem(store: Store, config: Config, diagnosis: Diagnosis): Promise<IncidentRecord> {
  return readIncidentRecord(
    store,
    config,
    await withLaterReadings(store, diagnosis, await chartsEndMs(store, diagnosis)),
  )
}
