import { createHash } from 'node:crypto'
import { createActivities } from '../../activities/activities.js'
import { gather } from '../../activities/gather.js'
import { withFailures } from '../../activities/intent/failures.js'
import type { Activities } from '../../schemas/activities.js'
import { type Diagnosis, Severity, type Verdict } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { DEFAULT_ENVIRONMENT } from '../../schemas/telemetry.js'
import { deliberate } from '../../workflows/deliberate.js'
import { emptyVerdict, firstBlamed, isoTime, nextDiagnosis } from '../../workflows/diagnosis.js'
import type { Analysis } from './analyse.js'
import type { Query } from './queries.js'
import { readWindows } from './windows.js'

interface Answer {
  environment: string
  verdict: Verdict
}

function worstFirst({ verdict: a }: Answer, { verdict: b }: Answer): number {
  return (
    Number(b.status === 'diagnosed') - Number(a.status === 'diagnosed') ||
    Severity.options.indexOf(b.severity) - Severity.options.indexOf(a.severity) ||
    (b.causes[0]?.confidence ?? 0) - (a.causes[0]?.confidence ?? 0)
  )
}

/** A query has one answer, so it is that of the environment in the worst state, with a word on each of the others. */
function chooseAnswer(answers: Answer[]): Answer | undefined {
  const [chosen, ...others] = answers.toSorted(worstFirst)
  if (!chosen) return undefined
  const notes = others.map(
    ({ environment, verdict }) => `The environment ${environment} was diagnosed apart: ${verdict.summary}`,
  )
  return { ...chosen, verdict: { ...chosen.verdict, missing: [...chosen.verdict.missing, ...notes] } }
}

function explainEmptyRange({ recording }: Analysis, { fromMs, toMs }: Query, environment?: string): string {
  const gap = fromMs < recording.toMs && toMs > recording.fromMs && !environment ? ', with a gap there' : ''
  return (
    `no telemetry${environment ? ` of the environment "${environment}"` : ''} from ${isoTime(fromMs)} to ${isoTime(toMs)}; ` +
    `the data runs from ${isoTime(recording.fromMs)} to ${isoTime(recording.toMs)}${gap}`
  )
}

async function conclude(activities: Activities, query: Query, { environment, verdict }: Answer): Promise<Diagnosis> {
  const identity = JSON.stringify([environment, query.fromMs, query.toMs, firstBlamed(verdict)])
  const incidentId = createHash('sha256').update(identity).digest('hex').slice(0, 12)
  const subject = { incidentId, queryId: query.id, environment, asOf: isoTime(query.toMs) }
  const diagnosis = nextDiagnosis(null, subject, verdict, await activities.recallPrecedents(incidentId, verdict))
  await activities.saveDiagnosis(diagnosis)
  return diagnosis
}

export interface Explained {
  query: Query
  diagnosis: Diagnosis
  /** The last window of the range, if the range ends inside one. The store holds those before it. */
  unclosed: WindowSummary[]
}

/**
 * Explains each range from the telemetry up to its end, reading the recording once, in the order that the ranges end.
 * A range without data is inconclusive if its query has an id, and otherwise an InputError.
 */
export async function* explainQueries(analysis: Analysis, queries: Query[], only?: string): AsyncGenerator<Explained> {
  const { store, config, recording } = analysis
  const activities = createActivities({ store, config, publish: async () => {} })
  const lastDataMs = new Map<string, number>()

  async function answer(query: Query, unclosed: WindowSummary[]): Promise<Answer> {
    const { fromMs, toMs } = query
    const answers: Answer[] = []
    for (const [environment, endMs] of lastDataMs) {
      const overlaps = endMs > fromMs && fromMs <= recording.toMs && toMs > recording.fromMs
      if (!overlaps || (only !== undefined && environment !== only)) continue
      const own = unclosed.filter((window) => window.environment === environment)
      const caseFile = await gather(store, config, { environment, fromMs, toMs }, own)
      answers.push({ environment, verdict: await deliberate(activities, caseFile) })
    }
    const chosen = chooseAnswer(answers)
    if (chosen) return { ...chosen, verdict: withFailures(chosen.verdict, query.failures ?? 1) }
    const explanation = explainEmptyRange(analysis, query, only)
    if (query.id === undefined) throw new InputError(explanation)
    return { environment: only ?? DEFAULT_ENVIRONMENT, verdict: emptyVerdict(fromMs, `There is ${explanation}.`) }
  }

  let waiting = queries.length
  const stopsMs = queries.map((query) => query.toMs)
  for await (const event of readWindows(analysis, stopsMs)) {
    for (const { environment, endMs } of 'window' in event ? [event.window] : event.unclosed) {
      lastDataMs.set(environment, endMs)
    }
    if ('window' in event) await store.windows.put(event.window)
    else {
      for (const query of queries.filter(({ toMs }) => toMs === event.stopMs)) {
        const { unclosed } = event
        yield { query, diagnosis: await conclude(activities, query, await answer(query, unclosed)), unclosed }
        waiting--
      }
    }
    if (waiting === 0) break
  }
}

/** One diagnosis for each query, in their order. */
export async function diagnoseQueries(analysis: Analysis, queries: Query[], only?: string): Promise<Diagnosis[]> {
  const diagnoses = new Map<Query, Diagnosis>()
  for await (const { query, diagnosis } of explainQueries(analysis, queries, only)) diagnoses.set(query, diagnosis)
  return queries.flatMap((query) => diagnoses.get(query) ?? [])
}
