import { terminalProgress } from '../io/progress.js'
import type { Config } from '../schemas/config/config.js'
import type { Expert } from '../schemas/team.js'
import type { Figures, SolvedIncident } from '../schemas/training.js'
import { meanOf } from './gate.js'
import { type Grade, grade, type Judge } from './reward.js'
import { rankedTask, shuffledTask, type Task } from './tasks.js'
import { promptOf, type Worker } from './worker.js'

/** Fixed seeds, so that every adapter is evaluated on the same prompts. */
const ORDERS = ['first order', 'second order']
const INCIDENTS_AT_ONCE = 4

/** What the training and the evaluation of one expert share. */
export interface TrainingSetup {
  expert: Expert
  settings: Config['model']
  judge: Judge
}

/** The ranked task, then the shuffled ones. Nothing if its suspects do not fit the prompt in any other order. */
function tasksOf({ expert, settings }: TrainingSetup, incident: SolvedIncident): Task[][] {
  const ranked = rankedTask(expert, incident, settings)
  const others = ORDERS.flatMap((order) => shuffledTask(expert, incident, settings, order) ?? [])
  return ranked && others.length > 0 ? [[ranked, ...others]] : []
}

function figuresOf([ranked, ...others]: Grade[]): Figures {
  return {
    reward: meanOf(others, ({ reward }) => reward),
    accuracy: meanOf(others, ({ right }) => Number(right)),
    reasoning: meanOf(others, ({ reasoning }) => reasoning),
    rankedAccuracy: Number(ranked?.right),
  }
}

/** How an adapter, or else the base model, does on each incident when it answers as it would for an agent. */
export async function evaluate(
  setup: TrainingSetup,
  incidents: SolvedIncident[],
  worker: Worker,
  adapter?: string,
): Promise<Figures[]> {
  const taskSets = incidents.flatMap((incident) => tasksOf(setup, incident))
  const progress = terminalProgress()
  const figures: Figures[] = []
  while (figures.length < taskSets.length) {
    progress.show(`${figures.length}/${taskSets.length}`)
    const batch = taskSets.slice(figures.length, figures.length + INCIDENTS_AT_ONCE)
    const prompts = batch.flat().map(({ request }) => promptOf(request))
    const replies = await worker.answer(prompts, adapter)
    for (const tasks of batch) {
      const grades: Grade[] = []
      for (const task of tasks)
        for (const reply of replies.splice(0, 1)) grades.push(await grade(task, reply, setup.judge))
      figures.push(figuresOf(grades))
    }
  }
  progress.clear()
  return figures
}
