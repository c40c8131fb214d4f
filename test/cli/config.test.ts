import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { loadConfig } from '../../io/config.js'
import { readTls } from '../../io/tls.js'
import { InputError } from '../../schemas/errors.js'
import { temporaryFolder } from '../workflows/scenario.js'

afterEach(() => vi.unstubAllEnvs())

function load(yaml: string, variables: Record<string, string> = {}) {
  const file = join(temporaryFolder(), 'config.yaml')
  writeFileSync(file, yaml)
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value)
  return loadConfig(file)
}

test.each([
  ['window:\u00a030s\nstore: {}', 'line 1 has a no-break space'],
  ['kafka:\u00a0{ prefix: mine }', 'which has a no-break space'],
  ['```yaml\nwindow: 30s\n```', 'line 1 has a Markdown fence'],
])('pasted YAML is refused with its cause: %j', (yaml, cause) => {
  expect(() => load(yaml)).toThrow(cause)
})

test('variables override single keys of the file, each read as its key needs', () => {
  const { kafka, temporal, window } = load(
    'kafka: { prefix: mine, partitions: 2, sasl: { mechanism: plain, username: me } }',
    {
      FAULTLINE__KAFKA__BROKERS: 'a:1, b:2',
      FAULTLINE__KAFKA__PARTITIONS: '8',
      FAULTLINE__KAFKA__IDLE_TIMEOUT: '1m',
      FAULTLINE__KAFKA__SASL__PASSWORD: '007',
      FAULTLINE__KAFKA__TLS: 'true',
      FAULTLINE__KAFKA__PREFIX: '',
      FAULTLINE__TEMPORAL__NAMESPACE: 'inner',
      FAULTLINE__TEMPORAL: '{ namespace: outer, taskQueue: queue }',
      FAULTLINE__WINDOW: '30s',
      FAULTLINE_KAFKA_PORT: 'tcp://set-by-kubernetes',
    },
  )
  expect(kafka).toMatchObject({ brokers: ['a:1', 'b:2'], partitions: 8, idleTimeout: 60_000, prefix: 'mine' })
  expect([kafka.tls, kafka.sasl?.password]).toEqual([{}, '007'])
  expect([temporal.namespace, temporal.taskQueue, window]).toEqual(['inner', 'queue', 30_000])
})

test.each([
  ['FAULTLINE__KAFKA__BROKRES', 'a:1', 'unknown key "kafka.brokres"'],
  ['FAULTLINE__KAFAK__BROKERS', 'a:1', 'unknown key "kafak"'],
  ['FAULTLINE__KAFKA__BROKERS', 'a', 'kafka.brokers.0: expected host:port'],
  ['FAULTLINE__KAFKA__PARTITIONS', '0', 'kafka.partitions: Too small'],
  ['FAULTLINE__KAFKA__TLS__CERT_FILE', 'a.pem', 'kafka.tls: certFile and keyFile go together'],
  ['FAULTLINE__ALERTS__TOPICS__0', 'a', 'a list is set as a whole'],
])('a mistake in %s is blamed on it', (variable, value, reason) => {
  expect(() => load('alerts: { topics: [x] }', { [variable]: value })).toThrow(`${variable}: ${reason}`)
})

test('a mistake in the file is blamed on the file, whatever variables are set', () => {
  expect(() => load('kafka: { brokres: [] }', { FAULTLINE__KAFKA__PREFIX: 'a' })).toThrow(/config.yaml: unknown key/)
  expect(() => load('kafka: oops')).toThrow(/config.yaml: kafka: /)
})

test('a TLS file that is missing or not PEM is named by its key', () => {
  expect(() => readTls({ caFile: join(temporaryFolder(), 'absent') }, 'kafka.tls')).toThrow(InputError)
  expect(() => readTls({ caFile: 'package.json' }, 'kafka.tls')).toThrow('kafka.tls.caFile: package.json is not in PEM')
})

test("a file that Windows's tools saved as UTF-16 is read", () => {
  const file = join(temporaryFolder(), 'config.yaml')
  writeFileSync(file, '\ufeffkafka:\r\n  prefix: mine\r\n', 'utf16le')
  expect(loadConfig(file).kafka.prefix).toBe('mine')
})

test('a section whose keys are all commented out keeps its defaults', () => {
  expect(load('kafka:\n  # prefix: mine\n').kafka.prefix).toBe('faultline')
})
