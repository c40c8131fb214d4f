import { problemsOfSettings } from '../activities/model/team.js'
import type { LiveInput } from '../importers/recording.js'
import { warn } from '../io/terminal.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { withRecordingStore } from '../store/open.js'
import { loadKnownGood } from './known-good.js'
import { configFor, type RecordingFlags } from './options.js'
import { withRecording } from './recording.js'
import type { Analysis } from './windows.js'

/** Sets up the recording, the baseline and the store as the flags say, runs an engine, and cleans up. */
export function analyse(
  paths: string[],
  flags: RecordingFlags,
  engine: (analysis: Required<Analysis>) => Promise<Diagnosis[]>,
  live?: LiveInput,
): Promise<Diagnosis[]> {
  const config = configFor(flags)
  for (const problem of problemsOfSettings(config)) warn(problem)
  return withRecordingStore(flags.store, (store) =>
    withRecording(
      paths,
      config,
      async (recording, progress) => {
        const windowMs = flags.window ?? config.window ?? recording.suggestedWindowMs
        const analysis = { recording, windowMs, store, config, progress }
        if (flags.baseline !== undefined) await loadKnownGood(flags.baseline, analysis)
        if (recording.cluster) await store.cluster.putState(recording.cluster.environment, recording.cluster.state)
        return engine(analysis)
      },
      live,
    ),
  )
}
