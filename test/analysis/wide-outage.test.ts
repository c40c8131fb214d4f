import { expect, test } from 'vitest'
import { assess } from '../../analysis/assess.js'
import { Directory } from '../../analysis/entities/directory.js'
import { History } from '../../analysis/history.js'
import { presenceKey } from '../../analysis/signals/sheet.js'

const MINUTE_MS = 60_000
const [HEALTHY, FAULTY] = [20, 3]

const FAULTS = {
  hang: [{ modality: 'trace', role: 'self-time', unit: 'ms', harmful: 'up' }, 20, 30_000],
  'lose their traffic': [{ modality: 'trace', role: 'call-rate', unit: '/s', harmful: 'both' }, 50, 0],
  'go down': [{ modality: 'metric', role: 'up', name: 'up', unit: '', harmful: 'down' }, 1, 0],
  'fall behind': [{ modality: 'metric', role: 'backlog', unit: '', harmful: 'up' }, 5, 5000],
}

/** How often a bystander's signal is looked at while this many other services fail. */
function looksAtBystander(services: number, [fields, usual, faulty]) {
  const readings = (before: number, after: number) =>
    Array.from({ length: HEALTHY + FAULTY }, (_, at) => {
      return { startMs: at * MINUTE_MS, endMs: (at + 1) * MINUTE_MS, value: at < HEALTHY ? before : after, count: 100 }
    })
  const signalOf = (entity: string) => ({ key: entity, entity, name: 'work', scale: 'amount', ...fields })
  let looks = 0
  const watched = new Proxy(signalOf('bystander'), {
    get(signal, field) {
      looks++
      return signal[field]
    },
  })
  const history = new History([
    { signal: watched, readings: readings(usual, usual) },
    { signal: { ...signalOf(''), key: presenceKey('event'), role: 'whole' }, readings: readings(1, 1) },
    ...Array.from({ length: services }, (_, at) => ({ signal: signalOf(`s${at}`), readings: readings(usual, faulty) })),
  ])
  const { scan } = assess({ history, knownGood: new History(), fromMs: HEALTHY * MINUTE_MS }, new Directory())
  expect(scan.deviations).toHaveLength(services)
  return looks
}

test.each(Object.entries(FAULTS))('when many services %s, the other signals are not searched for each', (_, fault) => {
  expect(looksAtBystander(30, fault)).toBe(looksAtBystander(1, fault))
})
