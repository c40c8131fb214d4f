import { historyWindows } from '../analysis/history.js'
import type { CaseFile, Scope } from '../schemas/case-file.js'
import type { Config } from '../schemas/config/config.js'
import type { WindowSummary } from '../schemas/summary.js'
import type { Store } from '../store/store.js'
import { buildCaseFile } from './evidence/case-file.js'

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
  const windows = [...history, ...(await store.windows.between(environment, fromMs, toMs)), ...unclosed]
  return buildCaseFile({ scope, windows, knownGood: await store.windows.knownGood(environment), config })
}
