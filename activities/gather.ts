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

/** `unclosed` is a last window that was cut at the scope's end. */
export async function gather(
  store: Store,
  config: Config,
  scope: Scope,
  unclosed: WindowSummary[] = [],
): Promise<CaseFile> {
  const experience = await store.knowledge.experience(RECALLED_ENTRIES)
  const telemetry = await readTelemetry(store, config, scope, unclosed)
  const { history, steps } = calmHistory(telemetry.history, scope, experience)
  const caseFile = buildCaseFile(scope, { ...telemetry, history })
  return withExperience({ ...caseFile, steps: [...caseFile.steps, ...steps] }, experience)
}
