import { setTimeout as sleep } from 'node:timers/promises'
import { getHeapStatistics, type HeapInfo } from 'node:v8'
import type { Config } from '../../schemas/config/config.js'
import { MODEL_ATTEMPTS, MODEL_BACKOFF_MS, tokensOf } from '../../schemas/model.js'
import type { TokenLedger } from '../../store/token-ledger.js'
import { type Ask, thinkingTokensOf } from './ask.js'
import { ModelError, ModelTimeout } from './error.js'
import { promptTokensOf } from './request.js'
import { modelFor } from './settings.js'

const MAX_HEAP_SHARE = 0.85
const HANG_PAUSE_MS = 300_000

type Heap = Pick<HeapInfo, 'used_heap_size' | 'heap_size_limit'>

/** Sets aside the most that a call can cost before making it, so that calls in flight count against the cap too. */
export function withHourlyCap(ask: Ask, ledger: TokenLedger, config: Config): Ask {
  const cap = config.model.tokensPerHour
  return async (request) => {
    const most = promptTokensOf(request) + thinkingTokensOf(config, request) + request.maxTokens
    const reservation = await ledger.reserve(most, cap, Date.now())
    if (!reservation) throw new ModelError(`this hour's ${cap} tokens (model.tokensPerHour) are spent`)
    let spent = 0
    try {
      const answer = await ask(request)
      spent = tokensOf(answer.usage)
      return answer
    } finally {
      await ledger.settle(reservation, spent)
    }
  }
}

/** Refuses model calls while the heap is nearly full. The rule-based diagnosis does not need them. */
export function withMemoryWatch(ask: Ask, heap: () => Heap = getHeapStatistics): Ask {
  return async (request) => {
    const { used_heap_size: used, heap_size_limit: limit } = heap()
    if (used > MAX_HEAP_SHARE * limit) throw new ModelError('the worker is short of memory')
    return ask(request)
  }
}

/** What Temporal's retry policy does, for the engine that has no Temporal. */
export function withRetries(ask: Ask): Ask {
  return async (request) => {
    for (let attempt = 1; ; attempt++) {
      try {
        return await ask(request)
      } catch (error) {
        if (!(error instanceof ModelError && error.retryable) || attempt === MODEL_ATTEMPTS) throw error
        await sleep(error.retryAfterMs ?? MODEL_BACKOFF_MS * 2 ** (attempt - 1))
      }
    }
  }
}

/** For offline runs: after a model times out, its calls fail at once for five minutes. */
export function givingUpOnHangs(ask: Ask, config: Config): Ask {
  const hung = new Map<string | undefined, { error: ModelTimeout; untilMs: number }>()
  return async (request) => {
    const model = modelFor(config, request.agent)
    const earlier = hung.get(model)
    if (earlier && Date.now() < earlier.untilMs) throw earlier.error
    return ask(request).catch((error: unknown) => {
      if (error instanceof ModelTimeout) hung.set(model, { error, untilMs: Date.now() + HANG_PAUSE_MS })
      throw error
    })
  }
}
