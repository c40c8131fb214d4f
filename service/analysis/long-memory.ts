import { listed } from '../../activities/tools/tool.js'
import { SourceError } from '../../connectors/http.js'
import { backfill } from '../../importers/sources/backfill.js'
import type { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Store } from '../../store/store.js'
import type { Log } from '../../streams/pipeline/stage.js'

/** The sentinel waits for it, while Kafka holds the windows. */
const MAX_BACKFILL_MS = 300_000

/** Before an environment's first window, reads its history from Prometheus. If that fails, the sentinel goes on without. */
export async function fillLongMemory(
  { store, config, log, stopping }: { store: Store; config: Config; log: Log; stopping: AbortSignal },
  window: WindowSummary,
): Promise<void> {
  const { environment } = window
  const cutOff = new AbortController()
  const stop = (): void => cutOff.abort(new Error('the backfill was cut short'))
  const timer = setTimeout(stop, MAX_BACKFILL_MS)
  stopping.addEventListener('abort', stop)
  try {
    const { hours, leftOut = [] } = (await backfill(store, config, window, cutOff.signal)) ?? {}
    if (hours === undefined) return
    log.info({ environment, hours, leftOut: listed(leftOut) || undefined }, 'filled the long memory from Prometheus')
  } catch (error) {
    if (!(error instanceof SourceError)) throw error
    log.warn({ environment, reason: error.message }, 'could not fill all of the long memory')
  } finally {
    clearTimeout(timer)
    stopping.removeEventListener('abort', stop)
  }
}
