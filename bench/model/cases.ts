import { createTurns } from '../../activities/agents/case.js'
import { gather } from '../../activities/gather.js'
import type { Ask } from '../../activities/model/ask.js'
import { rankOf } from '../../evaluation/cases.js'
import { loadLabelled } from '../../evaluation/labelled.js'
import type { Label } from '../../evaluation/labels.js'
import { recordingSource } from '../../importers/sources/files.js'
import { analyse } from '../../offline/analyse.js'
import { deliberateWithModel } from '../../offline/answer.js'
import { explainQueries } from '../../offline/diagnose.js'
import type { Config } from '../../schemas/config/config.js'
import { blamed, type Diagnosis } from '../../schemas/diagnosis.js'
import { Agent, RULES } from '../../schemas/model.js'

export interface LabelledCase {
  set: string
  folder: string
  label: Label
  byRule: Diagnosis
  isMissed: boolean
  /** The diagnosis after a pass of this model. */
  consult(config: Config, ask: Ask): Promise<Diagnosis>
}

/** How the hypothesis that names the labelled cause stands, if there is one. */
export function standingOf({ component }: Label, { hypotheses = [] }: Diagnosis): string | undefined {
  return hypotheses.find((one) => [one.component, blamed(one)].includes(component))?.standing
}

/** Diagnoses each wanted case by rule, and visits it while its telemetry is open. */
export async function visitCases(
  folders: string[],
  isWanted: (label: Label, folder: string) => boolean,
  visit: (one: LabelledCase) => Promise<void>,
): Promise<void> {
  const agents = Object.fromEntries(Agent.options.map((agent) => [agent, RULES]))
  for (const { set, folder, exercise, labels } of folders.flatMap((folder) => loadLabelled(folder, false))) {
    const wanted = new Map(labels.filter((label) => isWanted(label, folder)).map((label) => [label.id, label]))
    const queries = exercise.queries.filter(({ id = '' }) => wanted.has(id))
    if (queries.length === 0) continue
    await analyse([exercise.telemetry], { baseline: exercise.baseline }, async (analysis) => {
      const { store, recording } = analysis
      const rules = { ...analysis.config, model: { ...analysis.config.model, agents } }
      const sources = [recordingSource(recording, rules)]
      for await (const { query, diagnosis: byRule, unclosed } of explainQueries(
        { ...analysis, config: rules },
        queries,
      )) {
        const label = wanted.get(query.id ?? '') as Label
        const { environment } = byRule
        const own = unclosed.filter((window) => window.environment === environment)
        const caseFile = await gather(store, rules, { environment, fromMs: query.fromMs, toMs: query.toMs }, own)
        async function consult({ model }: Config, ask: Ask): Promise<Diagnosis> {
          const dependencies = { store, config: { ...rules, model }, sources, unclosed: () => own }
          return {
            ...byRule,
            ...(await deliberateWithModel(dependencies, createTurns(dependencies, ask), caseFile, byRule)),
          }
        }
        await visit({ set, folder, label, byRule, isMissed: rankOf(label, byRule.causes) !== 1, consult })
      }
      return []
    })
  }
}
