import { openRecording, type Recording } from '../importers/recording.js'
import { type Progress, terminalProgress } from '../io/progress.js'
import { counted, warn } from '../io/terminal.js'
import type { Config } from '../schemas/config/config.js'

/** For a command that goes on to use the recording. */
export function warnOfReading({ skipped: { count, examples }, warnings }: Recording): void {
  const more = count > examples.length ? [`and ${(count - examples.length).toLocaleString('en')} more`] : []
  const places = examples.map(({ place, reason }) => `${place}: ${reason}`)
  if (count) warn(`skipped ${counted(count, 'row')}:`, ...places, ...more)
  for (const warning of warnings) warn(warning)
}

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
