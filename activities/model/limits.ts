import { setTimeout as sleep } from 'node:timers/promises'
import { getHeapStatistics, type HeapInfo } from 'node:v8'
import { MODEL_ATTEMPTS, MODEL_BACKOFF_MS, tokensOf } from '../../schemas/model.js'
import type { TokenLedger } from '../../store/token-ledger.js'
import type { Ask } from './ask.js'
import { ModelError } from './error.js'
import { promptTokensOf } from './request.js'

const MAX_HEAP_SHARE = 0.85

type Heap = Pick<HeapInfo, 'used_heap_size' | 'heap_size_limit'>

/** Sets aside the most that a call can cost before making it, so that calls in flight count against the cap too. */
export function withHourlyCap(ask: Ask, ledger: TokenLedger, cap: number): Ask {
  return async (request) => {
    const reservation = await ledger.reserve(promptTokensOf(request) + request.maxTokens, cap, Date.now())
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

/** A model only improves an answer, so its work is the first to be shed when the heap is nearly full. */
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
