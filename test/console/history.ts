import { Directory } from '../../analysis/entities/directory.js'
import { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { Observation, Signal } from '../../schemas/series.js'
import type { Store } from '../../store/store.js'
import { Enricher } from '../../streams/enricher/enricher.js'
import { receive } from '../../streams/enricher/receive.js'
import { at, atMs, firing, INCIDENT, WINDOW_MS, windows } from '../alerts/world.js'
import { fullDiagnosis } from './diagnosis.js'

const signal = (key: string, fields: Partial<Signal>): Signal => ({
  ...{
    key,
    entity: 'ledger',
    modality: 'trace',
    role: key,
    scale: 'amount',
    harmful: 'up',
    name: 'POST /entries',
    unit: 'ms',
  },
  ...fields,
})

/** ledger fails from second 0 to 120, after a deploy, and its incident resolves at 150. */
function readingsAt(second: number): Observation[] {
  const reading = (value: number) => ({ startMs: atMs(second - 10), endMs: atMs(second), value, count: 50 })
  const isFailing = second > 0 && second <= 120
  const event = { modality: 'event', unit: '' } as const
  const revision = second < -20 ? '1.4' : '1.5'
  const deploy = {
    signal: signal('deploy', { ...event, name: 'deploy' }),
    reading: { ...reading(1), sample: 'by the pipeline' },
  }
  return [
    { signal: signal('duration', {}), reading: reading(isFailing ? 90 : 20 + Math.sin(second)) },
    { signal: signal('called', { role: 'duration', caller: 'orders' }), reading: reading(25) },
    { signal: signal('calling', { role: 'duration', caller: 'ledger', entity: 'ledger-db' }), reading: reading(4) },
    {
      signal: signal(revision, { ...event, role: 'placement', name: 'version', revision, node: 'host-ledger' }),
      reading: reading(1),
    },
    ...(isFailing
      ? [{ signal: signal('errors', { scale: 'share', unit: 'share', sparse: true }), reading: reading(0.6) }]
      : []),
    ...(second === -30 ? [deploy] : []),
  ]
}

/** Gives the store of `serveConsole` the telemetry, an alert and the end of its incident. */
export async function addHistory(store: Store, annotation = '60% fail'): Promise<Diagnosis> {
  const directory = new Directory()
  for (const window of windows(-150, 300, 'production')) {
    await store.windows.put(window)
    directory.learn(window)
    const state = { directory: directory.state }
    await store.series.append('production', window, readingsAt((window.endMs - atMs(0)) / 1000), state)
  }
  const {
    evidence: [errors, ...rest],
  } = fullDiagnosis()
  const evidence = [{ ...errors, key: 'errors' }, ...rest]
  const diagnosis = { ...fullDiagnosis(), evidence, sequence: 2, resolvedAt: at(150), harm: '60% of checkouts fail.' }
  await store.diagnoses.put(diagnosis)
  await store.incidents.put(INCIDENT, { due: false })
  await receive(store.alerts, { ...firing({ service: 'orders' }), annotations: { summary: annotation } }, atMs(31))
  const nothing = async () => {}
  const wiring = { publish: nothing, sendEvidence: nothing, investigate: nothing, linkTo: String, log: console }
  await new Enricher({ store, config: Config.parse({}), windowMs: WINDOW_MS, now: () => atMs(90), ...wiring }).catchUp()
  return diagnosis
}
