import type { CaseFile, Scope } from '../schemas/case-file.js'
import type { Config } from '../schemas/config/config.js'
import type { Incident } from '../schemas/incident.js'
import type { WindowSummary } from '../schemas/summary.js'
import type { Store } from '../store/store.js'
import { buildCaseFile } from './evidence/case-file.js'
import { calmHistory } from './knowledge/calm-history.js'
import { withExperience } from './knowledge/lessons.js'
import { RECALLED_ENTRIES } from './knowledge/recall.js'
import { readTelemetry } from './series.js'
import { View } from './tools/view.js'

/** It holds only what never changes of an incident, so that a revision does not depend on how late it is made. */
export function scopeOf(incident: Incident, asOfMs: number): Scope {
  const { id, environment, suspects, symptoms, entities, turn } = incident
  const [fromMs, detectedAtMs] =
    turn && asOfMs >= turn.atMs ? [turn.fromMs, turn.atMs] : [incident.startedAtMs, incident.detectedAtMs]
  const scope = { incidentId: id, environment, fromMs, toMs: asOfMs }
  // An incident that an alert opened has no symptoms, and names the entities to look among.
  if (!symptoms && entities) return { ...scope, within: entities }
  return suspects[0] ? { ...scope, focus: { entity: suspects[0], detectedAtMs } } : scope
}

/** The case, and the view that the SOPs can go on with. `unclosed` is a last window that was cut at the scope's end. */
export async function examine(
  store: Store,
  config: Config,
  scope: Scope,
  unclosed: WindowSummary[] = [],
): Promise<{ caseFile: CaseFile; view?: View }> {
  const experience = await store.knowledge.experience(RECALLED_ENTRIES)
  const telemetry = await readTelemetry(store, config, scope, unclosed)
  const { history, steps } = calmHistory(telemetry.history, scope, experience)
  const view = new View(scope, { ...telemetry, history })
  const found = buildCaseFile(scope, view.telemetry, view.assessment)
  const caseFile = withExperience({ ...found, steps: [...found.steps, ...steps] }, experience)
  // The tools see the history whole.
  return history === telemetry.history ? { caseFile, view } : { caseFile }
}

export const gather = async (...args: Parameters<typeof examine>): Promise<CaseFile> =>
  (await examine(...args)).caseFile
