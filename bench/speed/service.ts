import { subscribe } from '../../client/subscribe.js'
import { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { freePort, LOOPBACK } from '../../service/local/service.js'
import { type Bench, FAULTLINE, Program, until } from './program.js'

interface Settings {
  window?: string
  kafka?: object
  store?: object
}

export interface Services {
  broker: string
  temporal: string
}

/** A whole `faultline run`, and a subscriber to its diagnoses. `settings` are added to its configuration. */
export async function startService(bench: Bench, { broker, temporal }: Services, name: string, settings: Settings) {
  const topics = { traces: `${name}-spans`, metrics: `${name}-metrics`, logs: `${name}-logs` }
  const kafka = { brokers: [broker], prefix: name, topics, ...settings.kafka }
  const port = await freePort()
  const url = `http://${LOOPBACK}:${port}`
  const command = [...FAULTLINE, 'run', `--port=${port}`]
  const program = new Program(bench, command, { ...settings, kafka, temporal: { address: temporal, taskQueue: name } })
  await until(bench, 'the service', async () => Boolean((await fetch(`${url}/readyz`).catch(() => undefined))?.ok))
  const heard: { diagnosis: Diagnosis; atMs: number }[] = []
  const onDiagnosis = (diagnosis: Diagnosis): number => heard.push({ diagnosis, atMs: Date.now() })
  const { close } = await subscribe({ kafka, group: `${name}.bench`, onDiagnosis })
  bench.lifetime.defer(close)
  const stop = (): Promise<void> => program.stop().then(close)
  return { program, url, heard, stop, config: Config.parse({ kafka }) }
}
