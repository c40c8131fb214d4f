import { assess } from '../../analysis/assess.js'
import type { Sign, Suspect } from '../../analysis/ranking/suspect.js'
import { Timeline } from '../../analysis/series/timeline.js'
import type { Candidate, CaseFile, Scope } from '../../schemas/case-file.js'
import type { Config } from '../../schemas/config/config.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { describe } from './wording.js'

export interface CaseInput {
  scope: Scope
  /** The history before the scope and the windows within it, oldest first. */
  windows: readonly WindowSummary[]
  knownGood: readonly WindowSummary[]
  config: Config
}

export function buildCaseFile({ scope, windows, knownGood, config }: CaseInput): CaseFile {
  const timeline = new Timeline(config.metricRoles, windows)
  const { suspects, graph } = assess(timeline, new Timeline(config.metricRoles, knownGood), scope.fromMs)
  const evidence: Evidence[] = []
  const cite = (suspect: Suspect, { deviation }: Sign): string => {
    const { signal, direction, shape, baseline, observed, strength, sinceMs } = deviation
    const id = `e${evidence.length + 1}`
    const { modality, role, unit, name } = signal
    const since = new Date(sinceMs).toISOString()
    const text = describe(deviation)
    evidence.push({
      id,
      modality,
      component: suspect.name,
      service: suspect.name,
      text,
      signal: name,
      role,
      direction,
      shape,
      since,
      baseline,
      observed,
      unit,
      strength,
      points: [],
    })
    return id
  }
  const candidates = suspects.slice(0, 10).map(
    (suspect): Candidate => ({
      component: suspect.name,
      service: suspect.name,
      score: suspect.score,
      evidence: suspect.signs.slice(0, 5).map((sign) => cite(suspect, sign)),
      explainedBy: suspect.explainedBy,
    }),
  )
  return {
    scope,
    evidence,
    candidates,
    calls: graph.calls,
    changes: [],
    missing: [],
    degraded: [],
    severity: 'minor',
    steps: [],
  }
}
