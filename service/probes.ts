import { setTimeout as sleep } from 'node:timers/promises'
import { EnvironmentError, messageOf } from '../schemas/errors.js'
import type { RoleContext } from './roles/context.js'

const PROBE_EVERY_MS = 10_000
const PROBE_TIMEOUT_MS = 10_000
/** Longer than a consumer's pause between attempts. */
const FULL_REMEMBERED_MS = 20_000
/** Under the 10 s after which OpenTelemetry's exporters give up on a request. */
const ACCEPT_TIMEOUT_MS = 8000

export function answerWithin<Result>(timeoutMs: number, work: Promise<Result>, who = ''): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new EnvironmentError(`no answer ${who && `from ${who} `}in ${timeoutMs / 1000} s`)),
      timeoutMs,
    )
    work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}

/** A write to Kafka for which an HTTP request waits. */
export const confirmedInTime = (write: Promise<void>): Promise<void> => answerWithin(ACCEPT_TIMEOUT_MS, write, 'Kafka')

/** Makes a connection a part of the process's readiness, and logs when it goes and comes back. */
export function probe(
  { lifetime, log, readiness }: RoleContext,
  part: string,
  ask: () => Promise<unknown>,
  worksNow = true,
): void {
  let works = worksNow
  readiness.set(part, () => works)
  async function keepAsking(): Promise<never> {
    for (;;) {
      await sleep(PROBE_EVERY_MS, undefined, { signal: lifetime.ending })
      const reason = await answerWithin(PROBE_TIMEOUT_MS, ask()).then(() => undefined, messageOf)
      lifetime.ending.throwIfAborted()
      if (works && reason !== undefined) log.error({ part, reason }, 'a connection is down')
      if (!works && reason === undefined) log.info({ part }, 'a connection is back')
      works = reason === undefined
    }
  }
  lifetime.dependOn(keepAsking())
}

/** A full store still answers reads, so `check` throws for a while after a write has failed for lack of space. */
export function diskSpace(): { onFull(reason: string): void; check(): void } {
  let full = { reason: '', untilMs: 0 }
  return {
    onFull(reason) {
      full = { reason, untilMs: Date.now() + FULL_REMEMBERED_MS }
    },
    check() {
      if (Date.now() < full.untilMs) throw new EnvironmentError(full.reason)
    },
  }
}

export function unreadyParts(readiness: RoleContext['readiness']): string[] {
  return [...readiness].filter(([, isReady]) => !isReady()).map(([name]) => name)
}

/** At a first start, a Temporal that does not answer is a wrong setting. At a later one it is an outage, and detection goes on. */
export async function probeTemporal(context: RoleContext): Promise<void> {
  const { lifetime, temporal, store, log } = context
  const { connect, lazyConnection } = await import('./temporal/client.js')
  let works = true
  const connection = await connect(temporal).catch(async (error: unknown) => {
    if ((await store.environments()).length === 0) throw error
    log.error({ part: 'temporal', reason: messageOf(error) }, 'a connection is down')
    works = false
    return lazyConnection(temporal)
  })
  lifetime.defer(() => connection.close())
  probe(context, 'temporal', () => connection.workflowService.getSystemInfo({}), works)
}
