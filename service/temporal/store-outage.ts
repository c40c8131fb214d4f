import { Context } from '@temporalio/activity'
import type { ActivityInterceptorsFactory } from '@temporalio/worker'
import { StoreUnavailable } from '../../store/location.js'

const PAUSE_MS = 1000

/**
 * An analysis has only a few attempts, after which its diagnosis says that it failed. A database that is restarting must
 * not use them up, so an attempt waits for it until Temporal ends that attempt.
 */
export const waitOutStoreOutage: ActivityInterceptorsFactory = () => ({
  inbound: {
    async execute(input, next) {
      for (;;) {
        try {
          return await next(input)
        } catch (error) {
          if (!(error instanceof StoreUnavailable)) throw error
          await Context.current().sleep(PAUSE_MS)
        }
      }
    },
  },
})
