import { historyWindows } from '../analysis/history.js'
import type { CaseFile, Scope } from '../schemas/case-file.js'
import type { Config } from '../schemas/config/config.js'
import type { WindowSummary } from '../schemas/summary.js'
import type { Store } from '../store/store.js'
import { buildCaseFile } from './evidence/case-file.js'
import { calmHistory } from './knowledge/calm-history.js'
import { withExperience } from './knowledge/lessons.js'
import { RECALLED_ENTRIES } from './knowledge/recall.js'

/** Reads nothing past the scope's end, however much more is stored. `unclosed` is a last window that was cut there. */
export async function gather(
  store: Store,
  config: Config,
  scope: Scope,
  unclosed: WindowSummary[] = [],
): Promise<CaseFile> {
  const { environment, fromMs, toMs } = scope
  const [last] = await store.windows.latest(environment, toMs, 1)
  const history = last ? await store.windows.latest(environment, fromMs, historyWindows(last.endMs - last.startMs)) : []
  const experience = await store.knowledge.experience(RECALLED_ENTRIES)
  const during = [...(await store.windows.between(environment, fromMs, toMs)), ...unclosed]
  const calm = calmHistory(history, scope, experience)
  const knownGood = await store.windows.knownGood(environment)
  const caseFile = buildCaseFile({ scope, windows: [...calm.windows, ...during], knownGood, config })
  return withExperience({ ...caseFile, steps: [...caseFile.steps, ...calm.steps] }, experience)
}
