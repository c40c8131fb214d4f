import { setMaxListeners } from 'node:events'
import { EnvironmentError } from '../schemas/errors.js'
import type { LocalService } from './local/service.js'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
/** Under npx, one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const SAME_SIGNAL_MS = 1000

export interface Lifetime {
  /** Aborts on the first signal or failure, with an error as the reason. */
  ending: AbortSignal
  /** Steps run in reverse order at the end, each even if another fails. */
  defer(step: () => Promise<void> | void): void
  /** Ends the lifetime if this rejects. */
  dependOn(part: Promise<unknown>): void
  /** Settles as `work` does, or rejects with the reason as soon as the lifetime ends. */
  during<Result>(work: Promise<Result>): Promise<Result>
}

export class Interrupted extends EnvironmentError {}

/** Runs work that starts things, and stops them all however it ends. A second signal ends the process at once. */
export async function withLifetime<Result>(
  work: (lifetime: Lifetime) => Promise<Result>,
  onStepFailed: (error: unknown) => void,
): Promise<Result> {
  const controller = new AbortController()
  // Every role and each of their loops listens to it.
  setMaxListeners(0, controller.signal)
  const steps: (() => Promise<void> | void)[] = []
  const ended = new Promise<never>((_, reject) => {
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason))
  })
  ended.catch(() => {})
  let signalledAtMs: number | undefined
  function interrupt(signal: string): void {
    signalledAtMs ??= Date.now()
    if (Date.now() - signalledAtMs > SAME_SIGNAL_MS) process.exit(1)
    controller.abort(new Interrupted(`stopped by ${signal}`))
  }
  for (const signal of SIGNALS) process.on(signal, interrupt)
  try {
    return await work({
      ending: controller.signal,
      defer: (step) => void steps.unshift(step),
      dependOn: (part) => void part.catch((error) => controller.abort(error)),
      during: (promise) => Promise.race([promise, ended]),
    })
  } finally {
    controller.abort(new Interrupted('finished'))
    for (const step of steps) await Promise.resolve().then(step).catch(onStepFailed)
    for (const signal of SIGNALS) process.off(signal, interrupt)
  }
}

/** Ties a local server to the lifetime both ways, and gives its address. */
export function keepLocal(lifetime: Lifetime, name: string, starting: Promise<LocalService>): Promise<string> {
  lifetime.defer(() =>
    starting.then(
      (service) => service.stop(),
      () => {},
    ),
  )
  return starting.then(({ address, ended, logPath }) => {
    const failure = new EnvironmentError(`the local ${name} stopped by itself; see ${logPath}`)
    lifetime.dependOn(ended.then(() => Promise.reject(failure)))
    return address
  })
}
