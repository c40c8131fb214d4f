import { statSync } from 'node:fs'
import { loadLabelled } from '../evaluation/labelled.js'
import { plain } from '../io/terminal.js'
import { analyse } from '../offline/analyse.js'
import { diagnoseQueries } from '../offline/diagnose.js'
import type { Config } from '../schemas/config/config.js'
import { type Diagnosis, type Family, withoutCorrection } from '../schemas/diagnosis.js'
import { Agent, RULES } from '../schemas/model.js'
import { type SolvedIncident, TaskFile } from '../schemas/training.js'
import { openExistingStore, storeLocation } from '../store/open.js'
import type { Store } from '../store/store.js'
import { readVersioned, writeAtomically } from './files.js'

export interface Source {
  /** A folder of labelled recordings, or a file of tasks. Without it, the store. */
  path?: string
  store?: string
  config?: string
}

const withoutCharts = (diagnosis: Diagnosis): Diagnosis => ({
  ...diagnosis,
  evidence: diagnosis.evidence.map((fact) => ({ ...fact, points: [] })),
})

const ifKnown = (family?: Family | null): Family | undefined => (family && family !== 'unknown' ? family : undefined)

/** Those that have taught a lesson, so that `knowledge forget` and `feedback --wrong` keep one out of training too. */
export async function confirmedIncidents({ knowledge, diagnoses }: Store): Promise<SolvedIncident[]> {
  const solved: SolvedIncident[] = []
  for (const { incidentId: id } of await knowledge.experience()) {
    const feedback = await knowledge.feedback(id)
    if (!feedback?.cause) continue
    const seen = (await diagnoses.history(id)).filter(({ sequence }) => sequence <= feedback.sequence)
    const diagnosis = seen.findLast(({ reasoner, hypotheses }) => reasoner === RULES && !hypotheses)
    if (!diagnosis) continue
    const confirmedOnset = feedback.judgement === 'confirmed' ? seen.at(-1)?.startedAt : undefined
    const startedAtMs = feedback.startedAtMs ?? (confirmedOnset ? Date.parse(confirmedOnset) : undefined)
    const truth = { component: feedback.cause.name, family: ifKnown(feedback.cause.family), startedAtMs }
    solved.push({ id, diagnosis: withoutCharts(withoutCorrection(diagnosis)), truth })
  }
  return solved
}

async function labelledIncidents(root: string, config: Config, configPath?: string): Promise<SolvedIncident[]> {
  const agents = Object.fromEntries(Agent.options.map((agent) => [agent, RULES]))
  const byRule = { ...config, model: { ...config.model, embeddings: undefined, agents } }
  const recordings = loadLabelled(root, false, config.input.timezone)
  const solved: SolvedIncident[] = []
  for (const [index, { folder, exercise, labels }] of recordings.entries()) {
    console.error(plain(`Reading ${index + 1}/${recordings.length} ${folder}`))
    const diagnoses = await analyse(
      [exercise.telemetry],
      { config: configPath, baseline: exercise.baseline },
      (opened) => diagnoseQueries({ ...opened, config: byRule }, exercise.queries),
    )
    for (const { id, component, family, startMs } of labels) {
      const diagnosis = diagnoses.find(({ queryId }) => queryId === id)
      const truth = { component, family: ifKnown(family), startedAtMs: startMs }
      // With no folder in its id, it stays held out wherever the recording is moved.
      if (diagnosis) solved.push({ id: `${id} ${diagnosis.asOf}`, diagnosis: withoutCharts(diagnosis), truth })
    }
  }
  return solved
}

export const readTasks = (path: string): SolvedIncident[] => readVersioned(path, TaskFile).incidents

export function writeTasks(path: string, incidents: SolvedIncident[]): void {
  writeAtomically(path, { format: 'faultline-tasks', schemaVersion: 1, incidents } satisfies TaskFile)
}

export async function loadIncidents(source: Source, config: Config): Promise<SolvedIncident[]> {
  const { path } = source
  if (path !== undefined)
    return statSync(path, { throwIfNoEntry: false })?.isFile()
      ? readTasks(path)
      : labelledIncidents(path, config, source.config)
  const store = await openExistingStore(storeLocation(config, source.store))
  return confirmedIncidents(store).finally(() => store.close())
}
