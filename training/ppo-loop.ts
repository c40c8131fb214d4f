import { decimal } from '../io/number-text.js'
import type { SolvedIncident } from '../schemas/training.js'
import type { TrainingSetup } from './evaluate.js'
import { meanOf } from './gate.js'
import { type Grade, grade, TOP_SCORE } from './reward.js'
import { shuffled, shuffledTask, type Task } from './tasks.js'
import { promptOf, type Worker } from './worker.js'

const PROMPTS_PER_STEP = 4
const REPLIES_PER_PROMPT = 8

export interface Schedule {
  seed: number
  steps: number
  checkpoint: string
}

/** Every incident comes once before any comes again, and each time with its suspects in a new order. */
function tasksAt(step: number, seed: number, { expert, settings }: TrainingSetup, incidents: SolvedIncident[]): Task[] {
  return Array.from({ length: PROMPTS_PER_STEP }, (_, index) => step * PROMPTS_PER_STEP + index).flatMap((turn) => {
    const round = `${seed} ${Math.floor(turn / incidents.length)}`
    const incident = shuffled(incidents, round)[turn % incidents.length]
    return (incident && shuffledTask(expert, incident, settings, round)) ?? []
  })
}

/** Runs PPO from the checkpoint, if there is one. Gives how many steps the adapter then has behind it. */
export async function runPpo(
  setup: TrainingSetup,
  incidents: SolvedIncident[],
  worker: Worker,
  { seed, steps, checkpoint }: Schedule,
): Promise<number> {
  const done = await worker.begin(checkpoint)
  if (done > 0) console.error(`Resuming after step ${done}`)
  const beganMs = performance.now()
  for (let step = done; step < steps; step++) {
    const tasks = tasksAt(step, seed, setup, incidents)
    const prompts = tasks.map(({ request }) => promptOf(request))
    const replies = await worker.sample(prompts, REPLIES_PER_PROMPT)
    const grades: Grade[][] = []
    for (const [index, task] of tasks.entries()) {
      // One at a time, since a judge on a local server would time out on a queue of them.
      const group: Grade[] = []
      for (const reply of replies[index] ?? []) group.push(await grade(task, reply, setup.judge))
      grades.push(group)
    }
    const update = await worker.learn(grades.map((group) => group.map(({ reward }) => reward / TOP_SCORE)))
    const minutesEach = (performance.now() - beganMs) / 60_000 / (step + 1 - done)
    const figures = [
      `reward ${decimal(meanOf(grades.flat(), ({ reward }) => reward))}`,
      `accuracy ${decimal(meanOf(grades.flat(), ({ right }) => Number(right)))}`,
      `KL ${update.kl.toFixed(1)} at a weight of ${update.klWeight.toPrecision(2)}`,
      `value loss ${update.valueLoss.toFixed(3)}`,
      `${Math.round(100 * update.clipped)}% clipped`,
    ]
    console.error(
      `Step ${step + 1}/${steps}: ${figures.join(', ')}; ${Math.ceil(minutesEach * (steps - step - 1))} min left`,
    )
  }
  return Math.max(done, steps)
}
