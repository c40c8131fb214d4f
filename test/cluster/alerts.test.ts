import { spawn } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import avsc from 'avsc'
import { expect, it, onTestFinished } from 'vitest'
import { type EnrichedAlert, subscribe } from '../../index.js'
import { withRecording } from '../../offline/recording.js'
import { Config } from '../../schemas/config/config.js'
import { freePort } from '../../service/local/service.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import { receiver } from '../alerts/receivers.js'
import { ALERTMANAGER, KCAT, kcat, startAlertmanager, supervise } from './alert-tools.js'
import { eventually, installation, parseLines, SAMPLE } from './installation.js'
import { describeWithCluster, kafkaAddress } from './services.js'

const [FAULT, NEXT_FAULT] = parseLines(readFileSync('examples/sample/labels.jsonl', 'utf8'))

const getJson = async <Body>(url: string) => (await (await fetch(url)).json()) as Body

function configure(home: string, settings: object) {
  const path = join(home, 'config.yaml')
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...settings }))
}

describeWithCluster('alerts', () => {
  it.skipIf(!ALERTMANAGER || !KCAT)('go round with a real Alertmanager, and kcat reads them as JSON', async () => {
    const { home, kafka, names, prefix, read, run } = await installation({ lateness: '0s', partitions: 1 })
    const address = `127.0.0.1:${await freePort()}`
    const hook = await receiver()
    const sinks = [
      { name: 'am', type: 'alertmanager', url: `http://${address}` },
      { name: 'hook', type: 'webhook', url: hook.url, secret: 'shh' },
    ]
    configure(home, { sinks, alerts: { wait: '0s', investigate: false }, publish: { encoding: 'json', version: 2 } })
    const { url, stop } = await run('--window', '10s')
    await startAlertmanager(home, address, `${url}/api/alerts`)
    const amAlerts = `http://${address}/api/v2/alerts`
    const startsAt = new Date(Date.parse(FAULT.start) + 20_000).toISOString()
    async function raise(service: string, endsAt?: string) {
      const body = JSON.stringify([{ labels: { alertname: 'Errors', service }, startsAt, endsAt }])
      const headers = { 'content-type': 'application/json' }
      expect((await fetch(amAlerts, { method: 'POST', headers, body })).status).toBe(200)
    }
    const sender = await otlpSender(kafka, names)
    const send = (fromMs: number, toMs: number) =>
      withRecording([SAMPLE], Config.parse({}), async (recording) => {
        for await (const batch of recording.batches()) {
          await sender.send(batch.filter(({ timeUs }) => timeUs >= fromMs * 1000 && timeUs < toMs * 1000))
        }
        await sender.mark(toMs)
      })
    const enriched = () => getJson<EnrichedAlert[]>(`${url}/api/alerts`)
    const ours = () => getJson<unknown[]>(`${amAlerts}?filter=alertname=FaultlineIncident`)

    // One alert comes before its incident, and one after.
    await raise(FAULT.component)
    await eventually(async () => expect(await enriched()).toMatchObject([{ status: 'unexplained' }]))
    await send(0, Date.parse(FAULT.end))
    await eventually(async () => expect(await ours()).toMatchObject([{ annotations: { cause: FAULT.component } }]))
    const { diagnosis } = await eventually(() => hook.accepted()[0] ?? Promise.reject(new Error('not yet notified')))
    await raise(diagnosis.calls.find(({ callee }: { callee: string }) => callee === FAULT.component).caller)
    const explained = { status: 'diagnosed', cause: { service: FAULT.component } }
    await eventually(async () =>
      expect(await enriched()).toMatchObject(['symptom', 'cause'].map((role) => ({ ...explained, role }))),
    )
    expect(await (await fetch((await enriched())[0].link ?? '')).text()).toContain(FAULT.component)

    await eventually(async () =>
      expect((await read(`${prefix}.alerts`)).map(({ value }) => String(value)).join()).toContain('FaultlineIncident'),
    )
    await send(Date.parse(FAULT.end), Date.parse(NEXT_FAULT.start))
    await raise(FAULT.component, FAULT.end)
    await eventually(async () => {
      expect(await ours()).toEqual([])
      expect(hook.accepted().at(-1).event).toBe('resolved')
      expect((await enriched()).map(({ alert }) => alert.status)).toEqual(['firing', 'resolved'])
    })
    expect(hook.accepted().filter(({ event }) => event === 'opened')).toHaveLength(1)

    const all = async (topic: string) => parseLines(String(await kcat(['-C', '-e', '-t', `${prefix}.${topic}`])))
    await eventually(async () => expect(await all('enriched-alerts')).toEqual(expect.arrayContaining(await enriched())))
    expect(await all('diagnoses')).toContainEqual(hook.accepted().at(-1).diagnosis)
    expect(await stop('SIGTERM')).toBe(0)
  })

  it.skipIf(!KCAT)(
    'from a topic, with no telemetry, end inconclusive for kcat, the example and a subscriber',
    async () => {
      const { home, prefix, names, read, run } = await installation({ partitions: 1 })
      configure(home, { alerts: { wait: '0s', topics: [`${prefix}.theirs`] } })
      await run()
      const alert = { labels: { alertname: 'DiskFull', host: 'db-1' }, annotations: { runbook: 'é<b>' } }
      await kcat(['-P', '-t', `${prefix}.theirs`], `not JSON\n${JSON.stringify(alert)}\n`)

      const output = supervise(spawn(process.execPath, ['examples/consumer/main.mjs', kafkaAddress, prefix]))
      const [handled, errors] = [[] as number[], [] as string[]]
      const subscription = await subscribe({
        kafka: { brokers: [kafkaAddress], prefix },
        group: `${prefix}.test`,
        onAlert({ sequence }) {
          if (handled.push(sequence) === 2) throw new Error('a passing fault')
        },
        onError: ({ message }) => errors.push(message),
      })
      onTestFinished(subscription.close)
      await eventually(() => {
        expect(output()).toMatch(/^alert DiskFull: inconclusive http:\/\/127.0.0.1:\d+\/incidents\/alert-\w+$/m)
        expect(output()).toMatch(/^incident alert-\w+, diagnosis 1: /m)
        expect(handled).toEqual([1, 2, 2])
      })
      expect(errors).toEqual([expect.stringContaining('a passing fault')])

      async function lastOf(topic: string, schema: string) {
        const type = avsc.Type.forSchema(JSON.parse(readFileSync(`schemas/avro/${schema}.v1.avsc`, 'utf8')))
        return type.fromBuffer(await kcat(['-C', '-t', `${prefix}.${topic}`, '-o', '-1', '-c', '1', '-f', '%s']))
      }
      expect(await lastOf('enriched-alerts', 'EnrichedAlert')).toMatchObject({
        alert: JSON.stringify(alert),
        cause: null,
      })
      expect(await lastOf('diagnoses', 'Diagnosis')).toMatchObject({ status: 'inconclusive', causes: [] })
      expect(await read(names.topics.deadLetters)).toMatchObject([{ value: Buffer.from('not JSON') }])
    },
  )
})
