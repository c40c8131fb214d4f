import { plain } from '../io/terminal.js'
import { analyse } from '../offline/analyse.js'
import { explainQueries } from '../offline/diagnose.js'
import type { RecordingFlags } from '../offline/options.js'
import type { Config } from '../schemas/config/config.js'
import { Agent, RULES } from '../schemas/model.js'
import { openThrowawayStore } from '../store/open.js'
import { withoutAnswers } from './answer-files.js'
import type { LabelledRecording } from './labelled.js'
import { Culprits, misleading, type Walked } from './learning.js'
import { LearningArm } from './learning-arm.js'
import { Turns } from './turns.js'

/** A model's answers vary from run to run, which would hide what learning changes. */
function byRule(config: Config): Config {
  return {
    ...config,
    model: {
      ...config.model,
      embeddings: undefined,
      agents: Object.fromEntries(Agent.options.map((agent) => [agent, RULES])),
    },
  }
}

/**
 * Walks the cases of all the recordings in the order that they end, so that no feedback comes from a case's future.
 * Each recording is read once, and is open only from its first case to its last.
 */
export async function walkCases(recordings: LabelledRecording[], flags: RecordingFlags): Promise<Walked[]> {
  const ordered = recordings.flatMap(({ exercise }) => exercise.queries).sort((a, b) => a.toMs - b.toMs)
  const turns = new Turns(ordered)
  const stores = [await openThrowawayStore(), await openThrowawayStore()] as const
  const [learning, misled] = [new LearningArm(stores[0]), new LearningArm(stores[1])]
  const culprits = new Culprits()
  const walked: Walked[] = []

  async function walk({ set, folder, exercise, labels }: LabelledRecording): Promise<void> {
    const { telemetry, baseline, queries } = exercise
    await turns.waitFor(ordered.find((query) => queries.includes(query)))
    console.error(plain(`${walked.length + 1}/${ordered.length} ${folder}`))
    await analyse([telemetry], withoutAnswers({ ...flags, baseline }), async (opened) => {
      const analysis = { ...opened, config: byRule(opened.config) }
      for await (const explained of explainQueries(analysis, queries)) {
        const { query, diagnosis: unaided } = explained
        await turns.waitFor(query)
        for (const label of labels.filter(({ id }) => id === query.id)) {
          const slip = misleading(walked.length, label, unaided)
          const diagnoses = {
            static: unaided,
            learning: await learning.diagnoseAndLearn(analysis, explained, label),
            culpritCount: { ...unaided, causes: culprits.rerank(unaided.causes) },
            wrongFeedback: await misled.diagnoseAndLearn(analysis, explained, slip ?? label),
          }
          culprits.count(label.component)
          walked.push({ set, folder, label, diagnoses, misled: slip !== undefined })
        }
        turns.next()
      }
      return []
    })
  }

  const walks = recordings.map((recording) => walk(recording).catch((error: unknown) => turns.abandon(error)))
  await Promise.all(walks)
  await Promise.all(stores.map((store) => store.close()))
  turns.throwIfAbandoned()
  return walked
}
