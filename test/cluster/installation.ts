import { execFile, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFailed, onTestFinished, vi } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { KafkaConnection } from '../../streams/kafka/connection.js'
import { readTopic } from '../../streams/kafka/read-range.js'
import { pipelineNames } from '../../streams/pipeline/pipeline.js'
import { kafkaAddress, temporalAddress } from './services.js'

const MAIN = 'dist/cli/main.js'
export const SAMPLE = 'examples/sample/telemetry'

export const eventually = <Result>(check: () => Result | Promise<Result>) =>
  vi.waitFor(check, { timeout: 120_000, interval: 200 })

export const parseLines = (text: string) =>
  text
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line))

/** What must not depend on the engine. */
export const findings = (diagnoses: Diagnosis[]) =>
  diagnoses
    .map(({ incidentId, startedAt, detectedAt, causes }) => ({ incidentId, startedAt, detectedAt, causes }))
    .sort((a, b) => a.incidentId.localeCompare(b.incidentId))

/** A FAULTLINE_HOME for one test, whose configuration names the shared services and topics of its own. */
export async function installation(kafkaSettings: object = {}) {
  const home = mkdtempSync(join(tmpdir(), 'faultline-home-'))
  const prefix = `test-${randomUUID()}`
  const topics = { traces: `${prefix}.t`, metrics: `${prefix}.m`, logs: `${prefix}.l` }
  const settings = {
    kafka: { brokers: [kafkaAddress], prefix, topics, ...kafkaSettings },
    temporal: { address: temporalAddress, taskQueue: prefix },
  }
  writeFileSync(join(home, 'config.yaml'), JSON.stringify(settings))
  const config = Config.parse(settings)
  const kafka = await KafkaConnection.open({ ...config.kafka, brokers: [kafkaAddress] })
  onTestFinished(async () => {
    await kafka.close()
    rmSync(home, { recursive: true, maxRetries: 5 })
  })
  const env = { ...process.env, FAULTLINE_HOME: home, FAULTLINE_CONFIG: '' }

  /** Starts `faultline run`, and waits until its roles have started. */
  async function startWith(variables: Record<string, string>, ...args: string[]) {
    const child = spawn(process.execPath, [MAIN, 'run', '--port', '0', ...args], { env: { ...env, ...variables } })
    const exited = once(child, 'exit')
    const stop = async (signal: NodeJS.Signals) => {
      child.kill(signal)
      return (await exited)[0]
    }
    onTestFinished(() => stop('SIGTERM'))
    let stderr = ''
    child.stderr.on('data', (text) => {
      stderr += text
    })
    onTestFailed(() => console.error(stderr))
    const log = () => parseLines(stderr)
    const logged = (message: string) => log().find(({ msg }) => msg === message)
    await eventually(() => expect(logged('running') ?? child.exitCode, stderr).not.toBeNull())
    expect(child.exitCode, stderr).toBeNull()
    const { url } = logged('listening')
    const untilReady = () => eventually(async () => expect((await fetch(`${url}/readyz`)).status, stderr).toBe(200))
    const incidents = async () => (await (await fetch(`${url}/api/incidents`)).json()) as Diagnosis[]
    return { url, pid: child.pid, stop, log, logged, incidents, untilReady }
  }

  async function runWith(variables: Record<string, string>, ...args: string[]) {
    const service = await startWith(variables, ...args)
    await service.untilReady()
    return service
  }

  return {
    home,
    prefix,
    kafka,
    names: pipelineNames(config.kafka),
    startWith,
    runWith,
    run: (...args: string[]) => runWith({}, ...args),
    read: (topic: string) => readTopic(kafka, topic, randomUUID()),
    faultline: (...args: string[]) =>
      promisify(execFile)(process.execPath, [MAIN, ...args], { env, maxBuffer: 2 ** 26 }),
  }
}
