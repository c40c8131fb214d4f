import { setTimeout as sleep } from 'node:timers/promises'
import { MODEL_ATTEMPTS, MODEL_BACKOFF_MS, tokensOf } from '../../schemas/model.js'
import type { TokenLedger } from '../../store/token-ledger.js'
import type { Ask } from './ask.js'
import { ModelError } from './error.js'
import { promptTokensOf } from './request.js'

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
