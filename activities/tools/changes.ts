import { z } from 'zod'
import { CHANGE_REACH_MS, occurrence, rollouts } from '../../analysis/deviations/events.js'
import { hasRole } from '../../analysis/signals/roles.js'
import { deviationFacts } from './facts.js'
import { defineTool, firstFacts, RANGE, Service } from './tool.js'

/** That of one event in the scan of a range. */
const STRENGTH = 2 / 3

export const listChanges = defineTool({
  name: 'list_changes',
  description:
    'Deploys, rollbacks, changed settings, restarts and alerts, newest first, ' +
    `from ${CHANGE_REACH_MS / 60_000} minutes before the range.`,
  parameters: z.strictObject({ service: Service.optional(), ...RANGE }),
  async run({ service }, context) {
    const view = await context.view()
    const id = service && view.resolve(service).id
    const { history } = view.telemetry
    const { fromMs } = view.scope
    const events = history.series
      .filter(({ signal }) => signal.modality === 'event')
      .filter(({ signal }) => hasRole(signal, 'deploy', 'rollback', 'change', 'restarts', 'oom', 'alert'))
      .flatMap(({ signal, readings }) => readings.flatMap((reading) => occurrence(signal, [reading], STRENGTH)))
    const restarts = view.deviations.filter(
      ({ signal }) => signal.modality === 'metric' && hasRole(signal, 'restarts', 'oom'),
    )
    const all = [...events, ...rollouts(history, fromMs), ...restarts]
      .filter((change) => id === undefined || change.signal.entity === id)
      .sort((a, b) => b.sinceMs - a.sinceMs)
    const recent = all.filter(({ latest }) => latest.endMs > fromMs - CHANGE_REACH_MS)
    const earlier = all[recent.length]
    return {
      notes: [
        recent.length ? '' : 'No change was reported or seen.',
        earlier ? `The last one before that was at ${new Date(earlier.sinceMs).toISOString()}.` : '',
      ],
      ...firstFacts(recent, (change) => deviationFacts(view, change)),
    }
  },
})
