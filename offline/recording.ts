import { type LiveInput, openRecording, type Recording } from '../importers/recording.js'
import { type Progress, terminalProgress } from '../io/progress.js'
import { counted, warn } from '../io/terminal.js'
import type { Config } from '../schemas/config/config.js'

const MAX_WARNINGS = 30

/** Prints the skipped rows and the files' warnings on stderr. */
export function warnOfReading({ skipped: { count, examples }, warnings, degraded = [] }: Recording): void {
  const more = count > examples.length ? [`and ${(count - examples.length).toLocaleString('en')} more`] : []
  const places = examples.map(({ place, reason }) => `${place}: ${reason}`)
  if (count) warn(`skipped ${counted(count, 'row')}:`, ...places, ...more)
  for (const warning of [...degraded, ...warnings.slice(0, MAX_WARNINGS)]) warn(warning)
  if (warnings.length > MAX_WARNINGS)
    warn(`and ${counted(warnings.length - MAX_WARNINGS, 'more warning')} about files; "faultline inspect" lists them`)
}

/** Opens a recording for the length of the work, with progress on a terminal and its skipped rows on stderr. */
export async function withRecording<Result>(
  paths: string[],
  config: Config,
  work: (recording: Recording, progress: Progress) => Promise<Result>,
  live?: LiveInput,
): Promise<Result> {
  const progress = terminalProgress()
  const recording = await openRecording(paths, { config, onProgress: progress.show, ...live })
  try {
    warnOfReading(recording)
    return await work(recording, progress)
  } finally {
    progress.clear()
    await recording.close()
  }
}
