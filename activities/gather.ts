import { Timeline } from '../analysis/series/timeline.js'
import type { CaseFile, Scope } from '../schemas/case-file.js'
import type { Config } from '../schemas/config/config.js'
import type { WindowSummary } from '../schemas/summary.js'
import type { Store } from '../store/store.js'
import { caseWindows } from './case-windows.js'
import { buildCaseFile } from './evidence/case-file.js'
import { calmHistory } from './knowledge/calm-history.js'
import { withExperience } from './knowledge/lessons.js'
import { RECALLED_ENTRIES } from './knowledge/recall.js'

async function* without(endsMs: Set<number>, windows: AsyncIterable<WindowSummary>): AsyncIterable<WindowSummary> {
  for await (const window of windows) if (!endsMs.has(window.endMs)) yield window
}

/** Reads nothing past the scope's end, however much more is stored. `unclosed` is a last window that was cut there. */
export async function gather(
  store: Store,
  config: Config,
  scope: Scope,
  unclosed: WindowSummary[] = [],
): Promise<CaseFile> {
  const { metricRoles } = config
  const experience = await store.knowledge.experience(RECALLED_ENTRIES)
  const windows = await caseWindows(store, scope)
  const whole = await Timeline.of(metricRoles, windows())
  const history = whole.windows.filter(({ endMs }) => endMs <= scope.fromMs)
  const calm = calmHistory(history, scope, experience)
  const spoilt = new Set(history.filter((window) => !calm.windows.includes(window)).map(({ endMs }) => endMs))
  const timeline = spoilt.size ? await Timeline.of(metricRoles, without(spoilt, windows())) : whole
  for (const window of unclosed) timeline.append(window)
  const knownGood = new Timeline(metricRoles, await store.windows.knownGood(scope.environment))
  const caseFile = buildCaseFile({ scope, timeline, knownGood })
  return withExperience({ ...caseFile, steps: [...caseFile.steps, ...calm.steps] }, experience)
}
