import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Activities } from '../schemas/activities.js'
import { messageOf } from '../schemas/errors.js'
import type { Incident } from '../schemas/incident.js'
import { advance } from '../workflows/investigate.js'
import type { ActivityRunner } from './analysis/analysis.js'
import { answerWithin } from './probes.js'
import type { RoleContext } from './roles/context.js'
import type { Investigations } from './temporal/client.js'

const RETRY_MS = 2000
const SIGNAL_TIMEOUT_MS = 10_000

/**
 * Signals the workflows of the incidents that the sentinel has marked as due. It runs apart from the sentinel, which
 * therefore never waits for Temporal. While Temporal is down or no worker answers, it runs the rules itself, so people
 * are still notified; only the model's opinion waits. Call the result when there may be new due incidents.
 */
export function signalDueInvestigations(
  { lifetime, pipeline, store, log }: Pick<RoleContext, 'lifetime' | 'pipeline' | 'store' | 'log'>,
  { investigate }: Pick<Investigations, 'investigate'>,
  { activityNames, runActivity }: ActivityRunner,
): () => void {
  const signal = lifetime.ending
  const isLive = pipeline.mode === 'live'
  const activities = Object.fromEntries(
    activityNames.map((name) => [name, (...args: unknown[]) => runActivity(name, args, new AbortController().signal)]),
  ) as unknown as Activities
  const events = new EventEmitter()
  /** The incidents that were signalled, each with the diagnosis that it had then and the time by which another is expected. */
  const awaited = new Map<string, { sequence?: number; untilMs: number }>()
  let isDue = true
  let isFailing = false

  /** Gives whether any diagnosis was due. The store's sequence numbers keep it from repeating a worker's. */
  async function diagnoseHere(incidentId: string): Promise<boolean> {
    let steps = 0
    while ((await lifetime.during(advance(activities, incidentId))) === 'advanced') steps++
    return steps > 0
  }

  async function signalOne(incident: Incident): Promise<void> {
    const sequence = (await store.diagnoses.get(incident.id))?.sequence
    await lifetime.during(answerWithin(SIGNAL_TIMEOUT_MS, investigate(incident), 'Temporal'))
    await store.incidents.clearDue(incident)
    const earlier = awaited.get(incident.id)
    if (isLive && (!earlier || earlier.sequence !== sequence))
      awaited.set(incident.id, { sequence, untilMs: Date.now() + pipeline.config.live.blindAfter })
  }

  async function signalAll(): Promise<void> {
    try {
      for (const incident of await store.incidents.due()) await signalOne(incident)
      if (isFailing) log.info({}, 'the investigations that were waiting have started')
      isFailing = false
    } catch (error) {
      signal.throwIfAborted()
      if (!isFailing) log.error({ reason: messageOf(error) }, 'incidents are waiting for their investigations')
      isDue = isFailing = true
      if (isLive) for (const { id } of await store.incidents.due()) await diagnoseHere(id)
    }
  }

  async function takeOverdue(): Promise<void> {
    for (const [incidentId, { sequence, untilMs }] of awaited) {
      if (Date.now() < untilMs) continue
      if ((await store.diagnoses.get(incidentId))?.sequence === sequence && (await diagnoseHere(incidentId)))
        log.error(
          { incidentId },
          'no worker diagnosed an incident in time, so the sentinel did: check the role "worker"',
        )
      awaited.delete(incidentId)
    }
  }

  async function keepSignalling(): Promise<void> {
    while (!signal.aborted) {
      if (!isDue) await once(events, 'due', { signal })
      isDue = false
      await signalAll()
        .then(takeOverdue)
        .catch((error) => {
          signal.throwIfAborted()
          log.warn({ reason: messageOf(error) }, 'could not diagnose an incident without a worker, and will try again')
        })
      if (isFailing) await sleep(RETRY_MS, undefined, { signal })
    }
  }
  const running = keepSignalling().catch(() => {})
  lifetime.defer(() => running)
  return () => {
    isDue = true
    events.emit('due')
  }
}
