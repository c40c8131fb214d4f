// Function calls between two threads. Arguments and results are copied.
import type { MessagePort, Worker } from 'node:worker_threads'
import { ModelError } from '../../activities/model/error.js'
import { EnvironmentError, InputError } from '../../schemas/errors.js'
import { StoreUnavailable } from '../../store/location.js'

/** The error classes that callers tell apart, most specific first. A copied error would lose its class and fields. */
const ERROR_CLASSES = [ModelError, StoreUnavailable, EnvironmentError, InputError, Error]

interface Failure {
  classIndex: number
  fields: { message: string }
}

type Message = { id: number } & ({ name: string; args: unknown[] } | { result?: unknown; failure?: Failure })

/** The other thread's functions, as this one calls them. */
export type Remote<Functions> = {
  [Name in keyof Functions]: Functions[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never
}

function failureOf(thrown: unknown): Failure {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown))
  const { name, message, stack } = error
  const simple = Object.entries(error).filter(([, value]) => Object(value) !== value)
  const fields = { ...Object.fromEntries(simple), name, message, stack }
  return { classIndex: ERROR_CLASSES.findIndex((each) => error instanceof each), fields }
}

const errorOf = ({ classIndex, fields }: Failure): Error =>
  Object.assign(new (ERROR_CLASSES[classIndex] ?? Error)(fields.message), fields)

/** Serves `own` to the other end of the port, and gives that end's functions. If a worker ends, calls to it reject. */
export function connectThreads<Theirs>(port: MessagePort | Worker, own: object): Remote<Theirs> {
  const functions = new Map<string, (...args: unknown[]) => unknown>(Object.entries(own))
  const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>()
  let lastId = 0
  let ended: Error | undefined

  async function receive(message: Message): Promise<void> {
    const { id } = message
    if ('name' in message) {
      try {
        port.postMessage({ id, result: await functions.get(message.name)?.(...message.args) })
      } catch (error) {
        port.postMessage({ id, failure: failureOf(error) })
      }
      return
    }
    if (message.failure) waiting.get(id)?.reject(errorOf(message.failure))
    else waiting.get(id)?.resolve(message.result)
    waiting.delete(id)
  }
  port.on('message', receive)
  port.on('exit', () => {
    ended = new EnvironmentError('the analysis thread has ended')
    for (const { reject } of waiting.values()) reject(ended)
  })

  const call = (name: string, args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      if (ended) throw ended
      port.postMessage({ id: ++lastId, name, args })
      waiting.set(lastId, { resolve, reject })
    })
  return new Proxy({} as Remote<Theirs>, {
    get:
      (_, name: string) =>
      (...args: unknown[]) =>
        call(name, args),
  })
}

/** A copied Buffer arrives as a plain Uint8Array. */
export const withBuffers = <Message extends { value: Buffer }>(messages: Message[]): Message[] =>
  messages.map((message) => {
    const { buffer, byteOffset, byteLength } = message.value
    return { ...message, value: Buffer.from(buffer, byteOffset, byteLength) }
  })
