import { kafkajsModule } from './kafkajs.js'

interface RequestQueue {
  pending: unknown[]
  scheduleCheckPendingRequests(this: RequestQueue): void
}

// kafkajs 2.2.4 re-arms a timer every millisecond for each connection, even with no request waiting. That costs 5% of
// a core, and prints a warning on Node 24. A request that has to wait arms the timer itself.
const { prototype } = kafkajsModule<{ prototype: RequestQueue }>('network/requestQueue').exports
const schedule = prototype.scheduleCheckPendingRequests
prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) schedule.call(this)
}
