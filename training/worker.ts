import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { z } from 'zod'
import { jsonSchemaOf, type ModelRequest, messagesOf } from '../activities/model/request.js'
import { EnvironmentError, InputError } from '../schemas/errors.js'
import { trainerFile, trainerPython } from './python-environment.js'

export interface Prompt {
  messages: { role: string; content: string }[]
  schema: object | null
  maxTokens: number
}

const Reply = z.object({ content: z.string(), truncated: z.boolean(), promptTokens: z.int(), replyTokens: z.int() })
export type Reply = z.infer<typeof Reply>
const Update = z.object({ kl: z.number(), klWeight: z.number(), valueLoss: z.number(), clipped: z.number() })
export type Update = z.infer<typeof Update>
const Response = z.object({ result: z.unknown().optional(), error: z.string().optional() })

/** One base model, loaded by python/worker.py. Rewards are computed by the caller. */
export interface Worker {
  device: string
  /** The likeliest reply to each prompt, from the adapter in that folder, or else from the base model. */
  answer(prompts: Prompt[], adapter?: string): Promise<Reply[]>
  /** Gives how many steps the checkpoint has behind it, which is 0 if there is none yet. */
  begin(checkpoint: string): Promise<number>
  sample(prompts: Prompt[], count: number): Promise<Reply[][]>
  /** One step of PPO on the last sample, with a reward from 0 to 1 for each reply. It ends with a checkpoint. */
  learn(rewards: number[][]): Promise<Update>
  save(folder: string): Promise<void>
  stop(): void
}

export type StartWorker = (base: string, seed: number) => Promise<Worker>

export function promptOf(request: ModelRequest<unknown>): Prompt {
  return { messages: messagesOf(request), schema: jsonSchemaOf(request.reply), maxTokens: request.maxTokens }
}

/** The process itself has gone, so no later request can succeed. */
export class WorkerEnded extends EnvironmentError {}

export const startWorker: StartWorker = async (base, seed) => {
  const child = spawn(await trainerPython(), ['-B', trainerFile('worker.py')], { stdio: ['pipe', 'pipe', 'inherit'] })
  const ending = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(error.message))
    child.on('close', (code, signal) =>
      resolve(signal === 'SIGKILL' ? 'it was killed, perhaps for want of memory' : (signal ?? `status ${code}`)),
    )
  })
  // A broken pipe means that it has ended, which the caller hears of below.
  child.stdin.on('error', () => {})
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const stop = (): void => void child.kill()

  /** Responses come in the order of the requests, so calls may overlap. */
  async function call<Result>(method: string, given: object, schema: z.ZodType<Result>): Promise<Result> {
    child.stdin.write(`${JSON.stringify({ method, arguments: given })}\n`)
    const line = await lines.next()
    if (line.done) throw new WorkerEnded(`the trainer's Python process ended: ${await ending}`)
    const { result, error } = Response.parse(JSON.parse(line.value))
    if (error === undefined) return schema.parse(result)
    throw method === 'load' ? new InputError(`cannot load the model ${base}: ${error}`) : new EnvironmentError(error)
  }

  const { device } = await call('load', { base, seed }, z.object({ device: z.string() })).catch((error: unknown) => {
    stop()
    throw error
  })
  return {
    device,
    answer: (prompts, adapter) => call('answer', { prompts, adapter: adapter ?? null }, z.array(Reply)),
    begin: async (checkpoint) => (await call('begin', { checkpoint }, z.object({ steps: z.int() }))).steps,
    sample: (prompts, count) => call('sample', { prompts, count }, z.array(z.array(Reply))),
    learn: (rewards) => call('learn', { rewards }, Update),
    save: async (folder) => void (await call('save', { folder }, z.null())),
    stop,
  }
}
