import { historyWindows } from '../analysis/history.js'
import type { Scope } from '../schemas/case-file.js'
import type { WindowSummary } from '../schemas/summary.js'
import type { Store } from '../store/store.js'

/** Each revision reads its history afresh, so with very many series a shorter one keeps the answer timely. */
const MAX_HISTORY_ROWS = 2_000_000
const MIN_HISTORY_WINDOWS = 20

/** Gives a way to read the history before a scope and the windows within it, as often as needed. */
export async function caseWindows(
  { windows }: Store,
  { environment, fromMs, toMs }: Scope,
): Promise<() => AsyncIterable<WindowSummary>> {
  const [last] = await windows.latest(environment, toMs, 1)
  const affordable = Math.max(MIN_HISTORY_WINDOWS, Math.floor(MAX_HISTORY_ROWS / (last?.metrics.length ?? 0)))
  const count = last ? Math.min(affordable, historyWindows(last.endMs - last.startMs)) : 0
  return () => windows.each(environment, fromMs, count, toMs)
}
