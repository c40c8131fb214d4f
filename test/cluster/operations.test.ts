import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import { collect } from '../../service/doctor/check-result.js'
import { checkKafka, KAFKA_REMEDIES } from '../../service/doctor/kafka.js'
import { checkTemporal, TEMPORAL_REMEDIES } from '../../service/doctor/temporal.js'
import { freePort, LOOPBACK } from '../../service/local/service.js'
import { otlpSender } from '../../streams/ingest/sender.js'
import { logAt, START_MS, traffic } from '../pipeline/telemetry.js'
import { eventually, installation, parseLines, SAMPLE } from './installation.js'
import { makeCertificate, SECRET, startSecuredKafka, startTemporalGateway } from './secured.js'
import { describeWithCluster, temporalAddress } from './services.js'

async function scrape(url: string) {
  const lines = (await (await fetch(`${url}/metrics`)).text())
    .split('\n')
    .filter((line) => line.startsWith('faultline'))
  return Object.fromEntries(lines.map((line) => line.split(' ')).map(([series, value]) => [series, Number(value)]))
}

describeWithCluster('roles apart', () => {
  it('each process reports the lag of a role that is missing, and then what it has done', async () => {
    const { kafka, names, run } = await installation({ idleTimeout: '1h', lateness: '0s' })
    const sentinel = await run('--roles', 'sentinel', '--window', '10s')
    expect((await fetch(`${sentinel.url}/healthz`)).status).toBe(200)
    expect((await fetch(`${sentinel.url}/api/incidents`)).status).toBe(404)
    await kafka.write([{ topic: names.otlp.traces, partition: 0, value: Buffer.from([0x0a, 0xff]) }])
    const lag = `faultline_lag_messages{consumer="router",topic="${names.otlp.traces}"}`
    expect(await scrape(sentinel.url)).toMatchObject({ [lag]: 1, faultline_dead_letters_total: 0 })

    const summarizer = await run('--roles', 'summarizer', '--window', '10s')
    const sender = await otlpSender(kafka, names)
    for (const second of [0, 10]) {
      await sender.send([...traffic(second, second + 10), ...(second ? [logAt(START_MS)] : [])])
      await sender.mark(START_MS + (second + 10) * 1000)
      const watermark = { 'faultline_watermark_seconds{stage="sentinel"}': START_MS / 1000 + second + 10 }
      await eventually(async () => expect(await scrape(summarizer.url)).toMatchObject({ ...watermark, [lag]: 0 }))
    }
    expect(await scrape(sentinel.url)).toMatchObject({
      'faultline_ready{part="temporal"}': 1,
      'faultline_windows_total{environment="default"}': 2,
      'faultline_late_records_total{environment="default"}': 1,
      'faultline_dropped_records_total{environment="default"}': 0,
      faultline_dead_letters_total: 1,
      faultline_open_incidents: 0,
      faultline_model_tokens_last_hour: 0,
    })
    expect([await sentinel.stop('SIGTERM'), await summarizer.stop('SIGTERM')]).toEqual([0, 0])
  })
})

describeWithCluster('secured services', () => {
  const sasl = { mechanism: 'plain', username: 'faultline', password: SECRET }
  let folder: string
  let tls: Awaited<ReturnType<typeof makeCertificate>>
  let broker: Awaited<ReturnType<typeof startSecuredKafka>>
  let gateway: Awaited<ReturnType<typeof startTemporalGateway>>
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'faultline-secured-'))
    tls = await makeCertificate(folder)
    broker = await startSecuredKafka(folder, tls)
    gateway = await startTemporalGateway(temporalAddress, tls)
  })
  afterAll(async () => {
    gateway?.stop()
    await broker?.stop()
    rmSync(folder, { recursive: true, maxRetries: 5 })
  })
  const kafka = () => ({ brokers: [broker.secured], tls, sasl })
  const temporal = () => ({ address: gateway.address, tls, apiKey: SECRET })

  it('carry telemetry in and a diagnosis out, and doctor finds nothing wrong', async () => {
    const { faultline, home, prefix, run } = await installation()
    const settings = { kafka: { ...kafka(), idleTimeout: '4s' }, temporal: { ...temporal(), taskQueue: prefix } }
    writeFileSync(join(home, 'config.yaml'), JSON.stringify(settings))
    const service = await run('--window', '10s')
    await faultline('send', SAMPLE)
    await eventually(() => expect(service.logged('published a diagnosis')).toBeDefined())
    const findings = parseLines((await faultline('doctor', '--json')).stdout)
    expect(findings.filter(({ status }) => status !== 'ok')).toEqual([])
    expect(findings.map(({ text }) => text)).toContain(`connected to ${broker.secured} over TLS as faultline`)
    expect(await service.stop('SIGTERM')).toBe(0)

    writeFileSync(join(home, 'config.yaml'), JSON.stringify({ kafka: kafka() }))
    await expect(faultline('doctor')).rejects.toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/FAIL +temporal/),
    })
  })

  it('doctor names the setting to fix for each mistake, and shows no secret', async () => {
    const closed = `${LOOPBACK}:${await freePort()}`
    const inKafka = (change: object) =>
      collect(checkKafka(Config.parse({ kafka: { ...kafka(), ...change } })), KAFKA_REMEDIES)
    const inTemporal = (change: object) =>
      collect(checkTemporal(Config.parse({ temporal: { ...temporal(), ...change } })), TEMPORAL_REMEDIES)
    const mistakes = [
      ['Nothing listens there', inKafka({ brokers: [closed] })],
      ['set kafka.tls or kafka.sasl', inKafka({ tls: false })],
      ['set kafka.tls or kafka.sasl', inKafka({ sasl: undefined })],
      ['remove kafka.tls', inKafka({ brokers: [broker.plain] })],
      ['remove kafka.sasl', inKafka({ brokers: [broker.plain], tls: false })],
      ['kafka.tls.caFile', inKafka({ tls: true })],
      ['kafka.tls.certFile', inKafka({ tls: { caFile: tls.caFile } })],
      ['kafka.tls.serverName', inKafka({ tls: { ...tls, serverName: 'other' } })],
      ['kafka.sasl.password', inKafka({ sasl: { ...sasl, password: `${SECRET}x` } })],
      ['kafka.sasl.mechanism', inKafka({ sasl: { ...sasl, mechanism: 'scram-sha-512' } })],
      ['Nothing listens there', inTemporal({ address: closed, tls: false, apiKey: undefined })],
      ['temporal.tls.caFile', inTemporal({ tls: true })],
      ['remove temporal.tls', inTemporal({ address: temporalAddress.replace(LOOPBACK, 'localhost') })],
      ['set temporal.tls', inTemporal({ tls: false, apiKey: undefined })],
      ['temporal.apiKey', inTemporal({ apiKey: `${SECRET}x` })],
      ['temporal.namespace', inTemporal({ namespace: 'absent' })],
    ] as const
    for (const [advice, findings] of mistakes) {
      const last = (await findings).at(-1)
      expect.soft(last, last.text).toMatchObject({ status: 'fail', fix: expect.stringContaining(advice) })
      expect(last.text).not.toContain(SECRET)
    }
  })
})
