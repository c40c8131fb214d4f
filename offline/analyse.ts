import type { Diagnosis } from '../schemas/diagnosis.js'
import { withRecordingStore } from '../store/open.js'
import type { Store } from '../store/store.js'
import { loadKnownGood } from './known-good.js'
import { configFor, type RecordingFlags } from './options.js'
import { withRecording } from './recording.js'
import type { Reading } from './windows.js'

/** What an engine works on. The store holds the baseline and the experience, and no other recording's windows. */
export interface Analysis extends Reading {
  store: Store
}

/** Sets up the recording, the baseline and the store as the flags say, runs an engine, and cleans up. */
export function analyse(
  paths: string[],
  flags: RecordingFlags,
  engine: (analysis: Required<Analysis>) => Promise<Diagnosis[]>,
): Promise<Diagnosis[]> {
  const config = configFor(flags)
  return withRecordingStore(flags.store, (store) =>
    withRecording(paths, config, async (recording, progress) => {
      const windowMs = flags.window ?? config.window ?? recording.suggestedWindowMs
      const analysis = { recording, windowMs, store, config, progress }
      if (flags.baseline !== undefined) await loadKnownGood(flags.baseline, analysis)
      return engine(analysis)
    }),
  )
}
