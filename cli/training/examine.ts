import type { Config } from '../../schemas/config/config.js'
import type { Expert } from '../../schemas/team.js'
import type { Figures, SolvedIncident } from '../../schemas/training.js'
import { terminalProgress } from '../progress.js'
import { meanOf } from './gate.js'
import { type Grade, grade, type Judge } from './reward.js'
import { rankedTask, shuffledTask, type Task } from './tasks.js'
import { promptOf, type Worker } from './worker.js'

/** They depend on no run's seed, so that every adapter sits the same examination. */
const ORDERS = ['first order', 'second order']

/** What the training and the examination of one expert share. */
export interface Course {
  expert: Expert
  settings: Config['model']
  judge: Judge
}

export function gradeAll(task: Task, replies: Parameters<typeof grade>[1][], judge: Judge): Promise<Grade[]> {
  return Promise.all(replies.map((reply) => grade(task, reply, judge)))
}

/** How an adapter, or else the base model, does on each incident when it answers as it would for an agent. */
export async function examine(
  { expert, settings, judge }: Course,
  incidents: SolvedIncident[],
  worker: Worker,
  adapter?: string,
): Promise<Figures[]> {
  const progress = terminalProgress()
  const figures: Figures[] = []
  for (const incident of incidents) {
    progress.show(`${figures.length}/${incidents.length} held-out incidents`)
    const orders = ORDERS.map((order) => shuffledTask(expert, incident, settings, order))
    const tasks = [rankedTask(expert, incident, settings), ...orders].filter((task) => task !== undefined)
    const replies = await worker.answer(
      tasks.map(({ request }) => promptOf(request)),
      adapter,
    )
    const graded = await Promise.all(tasks.map((task, index) => gradeAll(task, replies.slice(index, index + 1), judge)))
    const [ranked, ...others] = graded.flat()
    if (others.length === 0) continue
    figures.push({
      reward: meanOf(others, ({ reward }) => reward),
      accuracy: meanOf(others, ({ right }) => Number(right)),
      reasoning: meanOf(others, ({ reasoning }) => reasoning),
      rankedAccuracy: Number(ranked?.right),
    })
  }
  progress.clear()
  return figures
}
