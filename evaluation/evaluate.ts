import { historyWindows } from '../analysis/history.js'
import { analyse } from '../offline/analyse.js'
import { type Explained, explainQueries } from '../offline/diagnose.js'
import type { RecordingFlags } from '../offline/options.js'
import { replayOffline } from '../offline/replay.js'
import type { Analysis } from '../offline/windows.js'
import { withoutAnswers } from './answer-files.js'
import { rankByBaselines } from './baselines.js'
import type { Attempt, Outcome } from './cases.js'
import type { Exercise, LabelledRecording } from './labelled.js'
import { matchIncidents } from './match-incidents.js'

export interface EvaluationFlags extends RecordingFlags {
  stream?: boolean
}

/** The simple methods detect nothing, so they are given the range of each incident that the sentinel opened. */
async function* explainIncidents(analysis: Analysis): AsyncGenerator<Explained> {
  for (const diagnosis of await replayOffline(analysis, { keepAll: true })) {
    const query = { fromMs: Date.parse(diagnosis.startedAt), toMs: Date.parse(diagnosis.asOf) }
    yield { query, diagnosis, unclosed: [] }
  }
}

async function compare({ store: { windows }, windowMs }: Analysis, explained: Explained): Promise<Attempt> {
  const { query, diagnosis, unclosed } = explained
  const { environment } = diagnosis
  const knownGood = await windows.knownGood(environment)
  const before = knownGood.length
    ? knownGood
    : await windows.latest(environment, query.fromMs, historyWindows(windowMs))
  const during = [
    ...(await windows.between(environment, query.fromMs, query.toMs)),
    ...unclosed.filter((window) => window.environment === environment),
  ]
  return { diagnosis, ...rankByBaselines(before, during) }
}

/** Takes no labels, so that they cannot affect a diagnosis. */
async function attemptAll(
  { telemetry, baseline, queries }: Exercise,
  flags: EvaluationFlags,
): Promise<{ attempts: Attempt[]; elapsedMs: number }> {
  const attempts: Attempt[] = []
  const beganMs = performance.now()
  let comparingMs = 0
  await analyse([telemetry], withoutAnswers({ ...flags, baseline }), async (analysis) => {
    for await (const explained of flags.stream ? explainIncidents(analysis) : explainQueries(analysis, queries)) {
      const answeredMs = performance.now()
      attempts.push(await compare(analysis, explained))
      comparingMs += performance.now() - answeredMs
    }
    return attempts.map(({ diagnosis }) => diagnosis)
  })
  return { attempts, elapsedMs: performance.now() - beganMs - comparingMs }
}

export async function evaluateRecording(recording: LabelledRecording, flags: EvaluationFlags): Promise<Outcome> {
  const { set, folder, exercise, labels, quiet } = recording
  const { attempts, elapsedMs } = await attemptAll(exercise, flags)
  const run = { set, folder, elapsedMs, diagnoses: attempts.map(({ diagnosis }) => diagnosis) }
  if (flags.stream) return { ...run, ...matchIncidents(labels, attempts, quiet) }
  const attemptAt = (id: string): Attempt | undefined => attempts.find(({ diagnosis }) => diagnosis.queryId === id)
  return { ...run, cases: labels.map((label) => ({ label, attempt: attemptAt(label.id) })) }
}
