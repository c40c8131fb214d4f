import type { Config } from '../../schemas/config/config.js'
import type { Store } from '../../store/store.js'
import { warn } from '../render/terminal.js'
import { withRecording } from './recording.js'
import { readWindows } from './windows.js'

/** For each environment. Every investigation holds them all in memory. */
const MAX_KNOWN_GOOD_WINDOWS = 5000

/** Summarizes a known-good recording into the store, in place of any earlier one. */
export function loadKnownGood(path: string, windowMs: number, store: Store, config: Config): Promise<void> {
  return withRecording([path], config, (recording, progress) =>
    store.atomically(async ({ windows }) => {
      await windows.clearKnownGood()
      const counts = new Map<string, number>()
      for await (const event of readWindows({ recording, windowMs, config, progress })) {
        if (!('window' in event)) continue
        const count = (counts.get(event.window.environment) ?? 0) + 1
        counts.set(event.window.environment, count)
        if (count <= MAX_KNOWN_GOOD_WINDOWS) await windows.put(event.window, 'known-good')
      }
      if ([...counts.values()].some((count) => count > MAX_KNOWN_GOOD_WINDOWS)) {
        warn(`only the first ${MAX_KNOWN_GOOD_WINDOWS} windows of the baseline ${path} are used`)
      }
    }),
  )
}
