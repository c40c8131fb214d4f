// At the end of a history of release 0e13abe, today's workflow takes over. It reads what is due from the store.
import { ActivityFailure, ApplicationFailure, isCancellation, patched, scheduleActivity } from '@temporalio/workflow'
import { advance, consult } from './replay.js'
import { RETIRED } from './retired.js'
import type { Engine } from './sop-flow.js'

class HandOver extends Error {}

/** False only while such a history is being replayed. */
export const isCurrent = (): boolean => patched('cases-by-id')

const engine: Engine = {
  // It is never sent, so its arguments and options do not matter.
  call: (activity) =>
    isCurrent() ? Promise.reject(new HandOver()) : scheduleActivity(activity, [], { startToCloseTimeout: '1 minute' }),
  tolerate(error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error
  },
}

export const legacyWorkflow = { advance: () => advance(engine), consult: () => consult(engine) }

export function throwUnlessHandedOver(error: unknown): void {
  const cause = error instanceof ActivityFailure ? error.cause : undefined
  if (!(error instanceof HandOver || (cause instanceof ApplicationFailure && cause.type === RETIRED))) throw error
}
