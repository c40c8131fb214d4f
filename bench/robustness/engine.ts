import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { historyWindows, scopeOf } from '../../analysis/history.js'
import type { Attempt, Outcome } from '../../evaluation/cases.js'
import type { LabelledRecording } from '../../evaluation/labelled.js'
import { matchIncidents } from '../../evaluation/match-incidents.js'
import type { Scope } from '../../schemas/case-file.js'
import type { Incident } from '../../schemas/incident.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { isoTime, nextDiagnosis } from '../../workflows/diagnosis.js'
import { drawFor } from './random.js'
import { config, type Summaries } from './telemetry.js'

export type Engine = typeof import('./parts.js')

const BUILD = new URL('../../', import.meta.url)
const VARIED = ['analysis/deviations/', 'analysis/ranking/', 'streams/sentinel/']
const COPIED = ['analysis/', 'activities/', 'schemas/', 'streams/sentinel/', 'bench/robustness/parts.js']
/** Every weight, share and exponent is written as a decimal fraction. */
const FRACTION = /\b0\.\d+\b/g
/** Its constants must match those of their inverse functions. */
const FIXED = ['ruler.js']

/** The analysis as built, or with a seed a copy in which each constant is up to a quarter smaller or larger. */
export async function loadEngine(seed?: number): Promise<Engine> {
  if (seed === undefined) return import('./parts.js')
  const copy = new URL(`varied-${seed}/`, BUILD)
  for (const path of COPIED) cpSync(new URL(path, BUILD), new URL(path, copy), { recursive: true })
  for (const folder of VARIED.map((path) => new URL(path, copy))) {
    for (const name of readdirSync(folder).filter((file) => file.endsWith('.js') && !FIXED.includes(file))) {
      const vary = (text: string, at: number): string =>
        String(Math.min(0.99, Number(text) * (0.75 + drawFor(`${seed} ${name} ${at}`) / 2)))
      writeFileSync(new URL(name, folder), readFileSync(new URL(name, folder), 'utf8').replace(FRACTION, vary))
    }
  }
  const engine: Engine = await import(new URL('bench/robustness/parts.js', copy).href)
  rmSync(copy, { recursive: true })
  return engine
}

function explain(
  engine: Engine,
  { windows, knownGood }: Summaries,
  scope: Scope,
  history?: number,
  unclosed: WindowSummary[] = [],
): Attempt {
  const windowMs = (windows[0]?.endMs ?? 0) - (windows[0]?.startMs ?? 0)
  const before = windows.filter(({ endMs }) => endMs <= scope.fromMs).slice(-(history ?? historyWindows(windowMs)))
  const during = windows.filter(({ endMs }) => endMs > scope.fromMs && endMs <= scope.toMs)
  const caseFile = engine.buildCaseFile({
    scope,
    timeline: new engine.Timeline(config.metricRoles, [...before, ...during, ...unclosed]),
    knownGood: new engine.Timeline(config.metricRoles, knownGood),
  })
  const verdict = engine.review(caseFile, {
    onset: engine.findOnset(caseFile),
    type: engine.findTypes(caseFile),
    root: engine.findRoots(caseFile),
  })
  const subject = { incidentId: '', environment: scope.environment, asOf: isoTime(scope.toMs) }
  return {
    diagnosis: nextDiagnosis(null, subject, verdict, { precedents: [], steps: [] }),
    nSigma: [],
    robustScaler: [],
  }
}

function watch(engine: Engine, summaries: Summaries, environment: string): Attempt[] {
  const sentinel = new engine.Watch({
    environment,
    config,
    knownGood: summaries.knownGood,
    history: new engine.Timeline(config.metricRoles),
    incidents: [],
  })
  const changes = [...summaries.windows.flatMap((window) => sentinel.observe(window)), ...sentinel.finish()]
  return [...new Map<string, Incident>(changes.map((incident) => [incident.id, incident])).values()].map((incident) => {
    const found = explain(engine, summaries, scopeOf(incident, incident.checkpointsMs.at(-1) ?? incident.detectedAtMs))
    return { ...found, diagnosis: { ...found.diagnosis, detectedAt: isoTime(incident.detectedAtMs) } }
  })
}

/** Diagnoses each range and, where the labels have start times and the history is whole, lets the sentinel look too. */
export function attempt(
  engine: Engine,
  { set, folder, exercise, labels, quiet }: LabelledRecording,
  summaries: Summaries,
  history?: number,
): { ranges: Outcome; stream?: Outcome } {
  const environment = summaries.windows[0]?.environment ?? ''
  const run = { set, folder, diagnoses: [], elapsedMs: 0 }
  const cases = labels.map((label) => {
    const query = exercise.queries.find(({ id }) => id === label.id)
    const scope = query && { environment, fromMs: query.fromMs, toMs: query.toMs }
    return { label, attempt: scope && explain(engine, summaries, scope, history, summaries.unclosed.get(scope.toMs)) }
  })
  const watchable = history === undefined && labels.some(({ startMs }) => startMs !== undefined)
  return {
    ranges: { ...run, cases },
    stream: watchable ? { ...run, ...matchIncidents(labels, watch(engine, summaries, environment), quiet) } : undefined,
  }
}
