import { createRequire } from 'node:module'

interface RequestQueue {
  pending: unknown[]
  scheduleCheckPendingRequests(this: RequestQueue): void
}

// kafkajs 2.2.4 re-arms a timer every millisecond for each connection, even with no request waiting. That costs 5% of
// a core, and prints a warning on Node 24. A request that has to wait arms the timer itself.
const { prototype }: { prototype: RequestQueue } = createRequire(import.meta.url)('kafkajs/src/network/requestQueue')
const schedule = prototype.scheduleCheckPendingRequests
prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) schedule.call(this)
}
