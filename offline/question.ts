import { createRetriedAsk } from '../activities/activities.js'
import { answerQuestion } from '../activities/agents/question.js'
import { recordingSource } from '../importers/sources/files.js'
import { liveSources } from '../importers/sources/live.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import type { Answer } from '../schemas/question.js'
import type { Store } from '../store/store.js'
import { analyse } from './analyse.js'
import { configFor, type RecordingFlags } from './options.js'
import { readWindows } from './windows.js'

export interface QuestionFlags extends RecordingFlags {
  telemetry?: string[]
}

/** Answers from the store's telemetry, or from files: `diagnose` and `replay` keep only their diagnoses in a store. */
export async function askAbout(
  kept: Store,
  diagnosis: Diagnosis,
  question: string,
  flags: QuestionFlags,
): Promise<Answer> {
  const config = configFor(flags)
  const ask = createRetriedAsk({ store: kept, config })
  if (!flags.telemetry)
    return answerQuestion({ store: kept, config, sources: liveSources(config) }, ask, diagnosis, { question })
  const answers: Answer[] = []
  await analyse(flags.telemetry, { ...flags, store: undefined }, async (analysis) => {
    const { knowledge, diagnoses, incidents } = kept
    const store = { ...analysis.store, knowledge, diagnoses, incidents, answers: kept.answers }
    for await (const event of readWindows(analysis, [Date.parse(diagnosis.asOf)])) {
      if ('window' in event) await store.windows.put(event.window)
      else {
        analysis.progress.clear()
        const files = {
          store,
          config,
          sources: [recordingSource(analysis.recording, config)],
          unclosed: () => event.unclosed,
        }
        answers.push(await answerQuestion(files, ask, diagnosis, { question }))
        break
      }
    }
    return []
  })
  return answers[0] as Answer
}
