import { createHash } from 'node:crypto'
import { existsSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { counted, plain } from '../io/terminal.js'
import type { Config } from '../schemas/config/config.js'
import { EnvironmentError } from '../schemas/errors.js'
import type { Expert } from '../schemas/team.js'
import type { Adapter, Figures, SolvedIncident } from '../schemas/training.js'
import { storeLocation } from '../store/open.js'
import { evaluate, type TrainingSetup } from './evaluate.js'
import { gate, meanFigures } from './gate.js'
import { loadIncidents, readTasks, type Source, writeTasks } from './incidents.js'
import { modelJudge } from './judge.js'
import { runPpo } from './ppo-loop.js'
import type { Registry } from './registry.js'
import { byReviewer } from './reward.js'
import { type Split, split } from './tasks.js'
import type { StartWorker, Worker } from './worker.js'

export interface Plan extends Source {
  experts: Expert[]
  base: string
  steps: number
  seed: number
  judge?: string
}

export interface Trainer {
  config: Config
  registry: Registry
  startWorker: StartWorker
}

interface Run extends Split {
  setup: TrainingSetup
  folder: string
}

/** Named for all that a checkpoint depends on, so that the same command finds it again, and no other does. */
function runFolder(expert: Expert, plan: Plan, { config, registry }: Trainer): string {
  const source = plan.path === undefined ? storeLocation(config, plan.store) : resolve(plan.path)
  const terms = [source, plan.base, plan.seed, plan.judge, config.model.promptTokens, config.model.replyTokens]
  const digest = createHash('sha256').update(JSON.stringify(terms)).digest('hex').slice(0, 12)
  return join(registry.folder, 'unfinished', `${expert}-${digest}`)
}

/** Every expert's incidents are counted before any is trained. A resumed run keeps those that it began with. */
async function prepare(plan: Plan, trainer: Trainer): Promise<Run[]> {
  const { config } = trainer
  const judge = plan.judge === undefined ? byReviewer : modelJudge(config, plan.judge)
  let loading: Promise<SolvedIncident[]> | undefined
  const runs: Run[] = []
  for (const expert of plan.experts) {
    const folder = runFolder(expert, plan, trainer)
    const tasks = join(folder, 'adapter', 'tasks.json')
    const resumes = existsSync(join(folder, 'checkpoint.pt'))
    if (!resumes) loading ??= loadIncidents(plan, config)
    const incidents = resumes || !loading ? readTasks(tasks) : await loading
    runs.push({ setup: { expert, settings: config.model, judge }, folder, ...split(expert, incidents, config.model) })
    if (!resumes) writeTasks(tasks, incidents)
  }
  return runs
}

async function withWorker<Result>(started: Promise<Worker>, work: (worker: Worker) => Promise<Result>) {
  const worker = await started
  return work(worker).finally(worker.stop)
}

async function trainExpert(run: Run, plan: Plan, { registry, startWorker }: Trainer): Promise<Adapter> {
  const { setup, folder, training, heldOut } = run
  const { expert } = setup
  const { base, seed, judge } = plan
  const files = join(folder, 'adapter')
  const evaluateHeldOut = (name: string, worker: Worker, adapter?: string): Promise<Figures[]> => {
    console.error(plain(`Evaluating ${name} on ${counted(heldOut.length, 'held-out incident')}`))
    return evaluate(setup, heldOut, worker, adapter)
  }

  const { steps, after } = await withWorker(startWorker(base, seed), async (worker) => {
    console.error(`Training the ${expert} expert on ${counted(training.length, 'incident')}, on ${worker.device}`)
    const steps = await runPpo(setup, training, worker, { ...plan, checkpoint: join(folder, 'checkpoint.pt') })
    await worker.save(files)
    return { steps, after: await evaluateHeldOut('the new adapter', worker, files) }
  })
  // It gets a worker of its own, since it may have another base model.
  const current = registry.current(expert)
  const rival = current?.name ?? base
  const before = await withWorker(startWorker(current?.base ?? base, seed), (worker) =>
    evaluateHeldOut(rival, worker, current && registry.folderOf(current)),
  )
  if (registry.current(expert)?.name !== current?.name)
    throw new EnvironmentError(`${rival} was replaced during its evaluation; run the same command again`)

  const { promoted, reason } = gate(before, after)
  const adapter = registry.add(
    {
      ...{ expert, base, trainedAt: new Date().toISOString(), steps, seed, judge },
      incidents: { trainedOn: training.length, heldOut: after.length },
      ...{ rival, before: meanFigures(before), after: meanFigures(after) },
      ...{ status: promoted ? 'promoted' : 'refused', reason },
    },
    files,
  )
  rmSync(folder, { recursive: true })
  return adapter
}

/** Trains an adapter for each expert in turn, and promotes it if it passes the gate. */
export async function* train(given: Plan, trainer: Trainer): AsyncGenerator<Adapter> {
  // A local model's path is stored absolute, so that it works from any directory.
  const plan = { ...given, base: existsSync(given.base) ? resolve(given.base) : given.base }
  // Fails now on a damaged registry, before hours of training.
  trainer.registry.all()
  for (const run of await prepare(plan, trainer)) yield trainExpert(run, plan, trainer)
}
