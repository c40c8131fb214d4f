import { configFor, type RecordingFlags } from '../offline/options.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { printDiagnosis } from './render/diagnosis.js'

/** Prints first, so that nothing is lost if the page cannot be written. */
export async function present(diagnoses: Diagnosis[], flags: RecordingFlags): Promise<void> {
  for (const diagnosis of diagnoses) printDiagnosis(diagnosis, flags)
  if (flags.html === undefined) return
  const { writeHtmlReport } = await import('../console/report.js')
  await writeHtmlReport(flags.html, diagnoses, configFor(flags))
}
