import { terminalProgress } from '../io/progress.js'
import type { Config } from '../schemas/config/config.js'
import type { Expert } from '../schemas/team.js'
import type { Figures, SolvedIncident } from '../schemas/training.js'
import { meanOf } from './gate.js'
import { type Grade, grade, type Judge } from './reward.js'
import { rankedTask, shuffledTask, type Task } from './tasks.js'
import { promptOf, type Worker } from './worker.js'

/** They depend on no run's seed, so that every adapter sits the same examination. */
const ORDERS = ['first order', 'second order']
const INCIDENTS_AT_ONCE = 4

/** What the training and the examination of one expert share. */
export interface Course {
  expert: Expert
  settings: Config['model']
  judge: Judge
}

/** The ranked task, then the shuffled ones. Nothing if its suspects do not fit the prompt in any other order. */
function paperOf({ expert, settings }: Course, incident: SolvedIncident): Task[][] {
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
export async function examine(
  course: Course,
  incidents: SolvedIncident[],
  worker: Worker,
  adapter?: string,
): Promise<Figures[]> {
  const papers = incidents.flatMap((incident) => paperOf(course, incident))
  const progress = terminalProgress()
  const figures: Figures[] = []
  while (figures.length < papers.length) {
    progress.show(`${figures.length}/${papers.length}`)
    const batch = papers.slice(figures.length, figures.length + INCIDENTS_AT_ONCE)
    const prompts = batch.flat().map(({ request }) => promptOf(request))
    const replies = await worker.answer(prompts, adapter)
    for (const paper of batch) {
      const grades: Grade[] = []
      for (const task of paper)
        for (const reply of replies.splice(0, 1)) grades.push(await grade(task, reply, course.judge))
      figures.push(figuresOf(grades))
    }
  }
  progress.clear()
  return figures
}
