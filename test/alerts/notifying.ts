import { withCorrection } from '../../activities/feedback/correction.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import { notifierAfterSilences, notify } from '../../streams/notify/notifier.js'
import { OutboxSender } from '../../streams/notify/outbox-sender.js'
import { createRoutes } from '../../streams/notify/sinks/routes.js'
import { fullDiagnosis } from '../console/diagnosis.js'
import { at, atMs, world } from './world.js'

export const webhook = (url: string, more: object = {}) => ({
  type: 'webhook',
  name: 'hook',
  url,
  secret: 'shh',
  ...more,
})
export const revision = (sequence: number, culprit = 'ledger', more: Partial<Diagnosis> = {}): Diagnosis => ({
  ...fullDiagnosis(culprit),
  sequence,
  ...more,
})
export const OVER = { resolvedAtMs: atMs(88) }
export const resolution = (sequence: number) => revision(sequence, 'ledger', { resolvedAt: at(88) })

export const corrected = (diagnosis: Diagnosis, note?: string) =>
  withCorrection(diagnosis, {
    ...diagnosis,
    givenAtMs: atMs(95),
    judgement: 'corrected',
    cause: { name: 'orders', family: 'unknown' },
    note,
  })

/** A world with sinks. Every one of them must be given a URL on loopback. */
export async function notifying(sinks: { url: string }[], location?: string) {
  const made = await world({ sinks }, location)
  const routes = createRoutes(made.config.sinks, {})
  const lags: number[] = []
  const senders = routes.map((route) => new OutboxSender({ ...made, route, onDelivered: (_, ms) => lags.push(ms) }))
  return {
    ...made,
    senders,
    lags,
    afterSilences: notifierAfterSilences({ ...made, routes }),
    notify: (diagnosis: Diagnosis) => notify({ ...made, routes }, diagnosis),
    async tell(diagnosis: Diagnosis, incident: Partial<Incident> = {}) {
      await made.diagnose(diagnosis, incident)
      await notify({ ...made, routes }, diagnosis)
    },
    /** Lets the senders work for so many seconds of the test's clock. */
    async deliver(seconds = 3) {
      for (let step = 0; step < seconds * 4; step++, made.clock.ms += 250) {
        for (const sender of senders) while (await sender.deliverNext());
      }
    },
  }
}
