import { findRoots } from '../../activities/agents/detective.js'
import { findTypes } from '../../activities/agents/diagnoser.js'
import { findOnset } from '../../activities/agents/onset.js'
import { review } from '../../activities/agents/reviewer.js'
import { buildCaseFile } from '../../activities/evidence/case-file.js'
import { scopeOf } from '../../activities/gather.js'
import { catalogueOf, historyOf } from '../../activities/series.js'
import { Directory } from '../../analysis/entities/directory.js'
import { History, historyWindows } from '../../analysis/history.js'
import { LongMemory } from '../../analysis/memory/recall.js'
import { SeriesBuffer } from '../../analysis/memory/series-buffer.js'
import { Observer } from '../../analysis/signals/observer.js'
import { WEIGHTS } from '../../analysis/weights.js'
import type { Attempt, Outcome } from '../../evaluation/cases.js'
import type { LabelledRecording } from '../../evaluation/labelled.js'
import { matchIncidents } from '../../evaluation/match-incidents.js'
import type { CaseFile, Scope } from '../../schemas/case-file.js'
import type { Incident } from '../../schemas/incident.js'
import type { Observation } from '../../schemas/series.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { Watch } from '../../streams/sentinel/watch.js'
import { isoTime, nextDiagnosis } from '../../workflows/diagnosis.js'
import { drawFor } from './random.js'
import { config, type Summaries } from './telemetry.js'

const BRIDGING_WINDOWS = 8
const ORIGINAL = structuredClone(WEIGHTS)

/** Sets each weight up to a quarter smaller or larger, or with no seed back to what it was. */
export function varyWeights(seed?: number): void {
  const vary = <Table extends object>(table: Table): Table =>
    Object.fromEntries(
      Object.entries(table).map(([name, weight]: [string, number | object]) => {
        if (typeof weight === 'object') return [name, vary(weight)]
        return [name, seed === undefined ? weight : Math.min(1, weight * (0.75 + drawFor(`${seed} ${name}`) / 2))]
      }),
    ) as Table
  Object.assign(WEIGHTS, vary(ORIGINAL))
}

/** One recording's readings, in memory. */
export class Replay {
  private readonly observer = new Observer(catalogueOf(config))
  private readonly read: { window: WindowSummary; observations: Observation[] }[]
  private readonly knownGood: History
  private readonly windowMs: number
  private readonly buffer: SeriesBuffer

  constructor(private readonly summaries: Summaries) {
    this.read = summaries.windows.map((window) => ({ window, observations: this.observer.observe(window) }))
    this.knownGood = historyOf(config, summaries.knownGood)
    this.windowMs = (summaries.windows[0]?.endMs ?? 0) - (summaries.windows[0]?.startMs ?? 0)
    this.buffer = new SeriesBuffer({ windows: historyWindows(this.windowMs) })
  }

  telemetry(
    { environment, fromMs, toMs }: Scope,
    windows = historyWindows(this.windowMs),
  ): Parameters<typeof buildCaseFile>[1] {
    const before = this.read.filter(({ window }) => window.endMs <= fromMs).slice(-windows)
    const closed = [...before, ...this.read.filter(({ window }) => window.endMs > fromMs && window.endMs <= toMs)]
    const directory = new Directory(this.observer.directory.state)
    const observer = new Observer(catalogueOf(config), directory)
    const cut = this.summaries.unclosed.get(toMs) ?? []
    for (const { window } of closed.slice(cut.length ? -BRIDGING_WINDOWS : closed.length)) observer.resume(window)
    const unclosed = cut.map((window) => observer.observe(window))
    const history = History.of([...closed.map(({ observations }) => observations), ...unclosed])
    const memory = new LongMemory((key) => this.buffer.rollupsOf(environment, key))
    return { history, knownGood: this.knownGood, directory, memory }
  }

  async incidents(environment: string): Promise<Incident[]> {
    const { buffer } = this
    const observer = new Observer(catalogueOf(config))
    const watch = new Watch({ environment, config, observer, buffer, knownGood: this.knownGood, incidents: [] })
    const changes: Incident[] = []
    for (const window of this.summaries.windows) changes.push(...(await watch.observe(window)).incidents)
    return [...new Map([...changes, ...watch.finish()].map((incident) => [incident.id, incident])).values()]
  }
}

export function explain(caseFile: CaseFile, detectedAtMs?: number): Attempt {
  const verdict = review(caseFile, { onset: findOnset(caseFile), type: findTypes(caseFile), root: findRoots(caseFile) })
  const { environment, toMs } = caseFile.scope
  const subject = {
    incidentId: '',
    environment,
    asOf: isoTime(toMs),
    detectedAt: detectedAtMs ? isoTime(detectedAtMs) : undefined,
  }
  return {
    diagnosis: nextDiagnosis(null, subject, verdict, { precedents: [], steps: [] }),
    nSigma: [],
    robustScaler: [],
  }
}

/** Diagnoses each range and, where the labels have start times and the history is whole, lets the sentinel look too. */
export async function attempt(
  { set, folder, exercise, labels, quiet }: LabelledRecording,
  summaries: Summaries,
  history?: number,
): Promise<{ ranges: Outcome; stream?: Outcome }> {
  const environment = summaries.windows[0]?.environment ?? ''
  const replay = new Replay(summaries)
  const caseFileOf = (scope: Scope): CaseFile => buildCaseFile(scope, replay.telemetry(scope, history))
  const run = { set, folder, diagnoses: [], elapsedMs: 0 }
  const cases = labels.map((label) => {
    const query = exercise.queries.find(({ id }) => id === label.id)
    return { label, attempt: query && explain(caseFileOf({ environment, fromMs: query.fromMs, toMs: query.toMs })) }
  })
  if (history !== undefined || labels.every(({ startMs }) => startMs === undefined))
    return { ranges: { ...run, cases } }
  const found = (await replay.incidents(environment)).map((incident) =>
    explain(caseFileOf(scopeOf(incident, incident.checkpointsMs.at(-1) ?? 0)), incident.detectedAtMs),
  )
  return { ranges: { ...run, cases }, stream: { ...run, ...matchIncidents(labels, found, quiet) } }
}
