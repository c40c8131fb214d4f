import { createRetriedAsk } from '../activities/activities.js'
import { createTurns } from '../activities/agents/case.js'
import { deliberate } from '../activities/deliberate.js'
import { gather } from '../activities/gather.js'
import { createRecall } from '../activities/knowledge/recall.js'
import { recordingSource } from '../importers/sources/files.js'
import { liveSources } from '../importers/sources/live.js'
import { type Diagnosis, emptyVerdict } from '../schemas/diagnosis.js'
import { InputError } from '../schemas/errors.js'
import type { WindowSummary } from '../schemas/summary.js'
import { DEFAULT_ENVIRONMENT } from '../schemas/telemetry.js'
import { isoTime } from '../workflows/diagnosis.js'
import { type Answer, conclude, type Explaining, worstFirst } from './answer.js'
import type { Query } from './queries.js'
import type { Analysis } from './windows.js'
import { readWindows } from './windows.js'

function explainEmptyRange({ recording }: Analysis, { fromMs, toMs }: Query, environment?: string): string {
  const { environments } = recording
  if (environment !== undefined && environments && !environments.includes(environment))
    return `no environment "${environment}" in the recording, which has ${environments.join(', ')}`
  const gap = fromMs < recording.toMs && toMs > recording.fromMs && !environment ? ', with a gap there' : ''
  return (
    `no telemetry${environment ? ` of the environment "${environment}"` : ''} from ${isoTime(fromMs)} to ${isoTime(toMs)}; ` +
    `the data runs from ${isoTime(recording.fromMs)} to ${isoTime(recording.toMs)}${gap}`
  )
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
export async function* explainQueries(
  analysis: Explaining,
  queries: Query[],
  only?: string,
): AsyncGenerator<Explained> {
  const { store, config, recording } = analysis
  const recall = createRecall(store, config)
  const ask = analysis.ask ?? createRetriedAsk(analysis)
  const sources = [recordingSource(recording, config), ...(recording.degraded ? liveSources(config) : [])]
  const lastDataMs = new Map<string, number>()

  async function answer(query: Query, unclosed: WindowSummary[]): Promise<Diagnosis> {
    const { fromMs, toMs } = query
    const agents = { recall, turns: createTurns({ ...analysis, sources, unclosed: () => unclosed }, ask) }
    const answers: Answer[] = []
    for (const [environment, endMs] of lastDataMs) {
      const overlaps = endMs > fromMs && fromMs <= recording.toMs && toMs > recording.fromMs
      if (!overlaps || (only !== undefined && environment !== only)) continue
      const own = unclosed.filter((window) => window.environment === environment)
      const caseFile = await gather(store, config, { environment, fromMs, toMs }, own)
      caseFile.degraded.push(...(recording.degraded ?? []))
      answers.push({ environment, caseFile, verdict: await deliberate(analysis, caseFile) })
    }
    const [worst, ...others] = answers.sort(worstFirst)
    if (worst) return conclude(analysis, agents, query, worst, others)
    const explanation = explainEmptyRange(analysis, query, only)
    if (query.id === undefined) throw new InputError(explanation)
    const verdict = emptyVerdict(fromMs, `There is ${explanation}.`)
    return conclude(analysis, agents, query, { environment: only ?? DEFAULT_ENVIRONMENT, verdict }, [])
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
        yield { query, diagnosis: await answer(query, unclosed), unclosed }
        waiting--
      }
    }
    if (waiting === 0) break
  }
}

/** One diagnosis for each query, in their order. */
export async function diagnoseQueries(analysis: Explaining, queries: Query[], only?: string): Promise<Diagnosis[]> {
  const diagnoses = new Map<Query, Diagnosis>()
  for await (const { query, diagnosis } of explainQueries(analysis, queries, only)) diagnoses.set(query, diagnosis)
  return queries.flatMap((query) => diagnoses.get(query) ?? [])
}
