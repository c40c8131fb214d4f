import { warnOfReading } from '../cli/render/inspection.js'
import { openRecording, type Recording } from '../importers/recording.js'
import { type Progress, terminalProgress } from '../io/progress.js'
import type { Config } from '../schemas/config/config.js'

/** Opens a recording for the length of the work, with progress on a terminal and its skipped rows on stderr. */
export async function withRecording<Result>(
  paths: string[],
  config: Config,
  work: (recording: Recording, progress: Progress) => Promise<Result>,
): Promise<Result> {
  const progress = terminalProgress()
  const recording = await openRecording(paths, { config, onProgress: progress.show })
  try {
    warnOfReading(recording)
    return await work(recording, progress)
  } finally {
    progress.clear()
    await recording.close()
  }
}
