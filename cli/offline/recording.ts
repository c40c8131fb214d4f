import type { Config } from '../../schemas/config/config.js'
import { openRecording, type Recording } from '../../streams/sources/recording.js'
import { type Progress, terminalProgress } from '../progress.js'
import { counted, warn } from '../render/terminal.js'

function reportSkipped({ count, examples }: Recording['skipped']): void {
  if (!count) return
  const more = count > examples.length ? [`and ${(count - examples.length).toLocaleString('en')} more`] : []
  warn(`skipped ${counted(count, 'row')}:`, ...examples.map(({ place, reason }) => `${place}: ${reason}`), ...more)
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
    reportSkipped(recording.skipped)
    for (const warning of recording.warnings) warn(warning)
    return await work(recording, progress)
  } finally {
    progress.clear()
    await recording.close()
  }
}
