import { createActivities } from '../../activities/activities.js'
import { redactor } from '../../analysis/redaction/redact.js'
import { isReview, knowing } from '../../bench/model/scripted.js'
import type { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import { resourceOf } from '../../schemas/resource.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import type { Store } from '../../store/store.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { catchUp } from '../../workflows/investigate.js'
import { config, incident, metrics, minute, testStore, WINDOW_MS } from '../workflows/scenario.js'
import { type Call, type Script, type Scripted, scriptedServer } from './scripted-server.js'

export const open = incident({ checkpointsMs: [minute(37)] })

const isIn = ({ timeUs }: TelemetryRecord, from: number): boolean =>
  timeUs >= minute(from) * 1000 && timeUs < minute(38) * 1000

/** The cart burns CPU from minute 30, and the payment service is slow because of it. */
export function cartBurns(): TelemetryRecord[] {
  return metrics({ minutes: 45 }).map((record) =>
    record.resource.service === 'payment' && record.name === 'latency_ms' && isIn(record, 30)
      ? { ...record, value: record.value * 30 }
      : record,
  )
}

const calmService = metrics({ culprit: '', minutes: 45 }).filter(({ resource }) => resource.service === 'payment')

/** A service in which one metric grows by this factor from minute 30. */
const growing = (service: string, name: string, factor: number): TelemetryRecord[] =>
  calmService.map((record) => ({
    ...record,
    resource: resourceOf({ service }),
    value: record.value * (record.name === name && isIn(record, 30) ? factor : 1),
  }))

/** The cart and the catalog grow a little slower alike, so the rules cannot choose. */
export const twoAlike = () => [
  ...growing('cart', 'latency_ms', 1.6),
  ...growing('catalog', 'latency_ms', 1.6),
  ...calmService,
]

/** The cart burns CPU, and twelve other services grow slow. The memory of "store" grows a little, which ranks it nowhere. */
export function causeUnranked(): TelemetryRecord[] {
  const others = Array.from({ length: 12 }, (_, index) => growing(`web${index}`, 'latency_ms', 10))
  return [...cartBurns(), ...others.flat(), ...growing('store', 'memory_mb', 1.6)]
}

/** The service logs a calm line every few seconds, and this error too from minute 30. */
export function errorLines(service: string, text: string): TelemetryRecord[] {
  const resource = resourceOf({ service })
  return Array.from({ length: 45 * 20 }, (_, tick) => {
    const line = { signal: 'log', timeUs: (minute(0) + tick * 3000) * 1000, resource, traceId: '', spanId: '' } as const
    const calm = { ...line, severity: 9, text: 'request served' } as TelemetryRecord
    return isIn(calm, 30) ? [calm, { ...line, severity: 17, text } as TelemetryRecord] : [calm]
  }).flat()
}

/** Redacted and summarized, as every source does. */
export async function storeOf(records: TelemetryRecord[], stored: Incident = open): Promise<Store> {
  const summarizer = new Summarizer({ windowMs: WINDOW_MS, limits: config.limits })
  for (const record of records.map(redactor(config))) summarizer.add(record)
  const store = await testStore()
  for (const window of summarizer.closeThrough(Number.POSITIVE_INFINITY)) await store.windows.put(window)
  await store.incidents.put(stored, { due: false })
  return store
}

/** Does all that is due with the offline engine, and gives what it published. */
export async function investigate(store: Store, settings: Config, id = open.id): Promise<Diagnosis[]> {
  const published: Diagnosis[] = []
  const publish = async (sent: Diagnosis) => void published.push(sent)
  await catchUp(createActivities({ store, config: settings, publish }), id)
  return published
}

/** Investigates these records with a model that follows the script. */
export async function run(script: Script, settings: object = {}, records = cartBurns(), stored = open) {
  const server = await scriptedServer(script)
  const store = await storeOf(records, stored)
  const published = await investigate(store, server.config(settings))
  return { ...server, store, published, first: published[0], last: published.at(-1) as Diagnosis }
}

/** An expert that blames `component`, with evidence from its prompt or else from the tools, and with any `changes`. */
export function blame({ user, hasTools }: Call, component: string, changes: object = {}): Scripted {
  const said = knowing([component], 'cpu')(user, hasTools)
  return { reply: Array.isArray(said) || isReview(user) ? said : { ...said, ...changes } }
}

/** All that a reader acts on. */
export const answerOf = ({ status, summary, causes, startedAt, chain, nextSteps }: Diagnosis) => ({
  ...{ status, summary, causes, startedAt, chain, nextSteps },
})
