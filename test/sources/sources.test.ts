import { afterEach, expect, test, vi } from 'vitest'
import { deliberate } from '../../activities/deliberate.js'
import { gather } from '../../activities/gather.js'
import { openRecording } from '../../importers/recording.js'
import { liveSources } from '../../importers/sources/live.js'
import { Config } from '../../schemas/config/config.js'
import { resourceOf } from '../../schemas/resource.js'
import type { LogRecord, TelemetryRecord } from '../../schemas/telemetry.js'
import { isNormal } from '../../schemas/tools.js'
import { collect } from '../../service/doctor/check-result.js'
import { checkSources } from '../../service/doctor/sources.js'
import { minute, simulate, summarize } from '../analysis/simulation.js'
import { lasting, SCOPE, toolsOn } from '../tools/scenario.js'
import { serve, serveLoki, serveTempo } from './stand-ins.js'

const RECORDS = simulate({ minutes: 20, faults: lasting(['errors', 'billing']) })
const METRICS = summarize(RECORDS.filter(({ signal }) => signal === 'metric'))
const toolsWith = (sources: object) => toolsOn(METRICS, liveSources(Config.parse({ sources })))

const line = (text: string, timeUs = minute(17) * 1000): LogRecord => {
  const resource = resourceOf({ service: 'billing', instance: 'billing-0' })
  return { signal: 'log', timeUs, resource, severity: 0, text, traceId: '', spanId: '' }
}

async function fetched(sources: object) {
  const recording = await openRecording([], { config: Config.parse({ sources }), fetch: SCOPE })
  const records: TelemetryRecord[] = []
  for await (const batch of recording.batches()) records.push(...batch)
  await recording.close()
  return { records, degraded: recording.degraded }
}

afterEach(() => void vi.unstubAllEnvs())

test('search_logs finds in Loki an error that is new, with the token and the tenant', async () => {
  vi.stubEnv('FAULTLINE_LOKI_TOKEN', 'a-token\n')
  const { url, requests } = await serveLoki(RECORDS)
  const { call } = await toolsWith({ loki: { url: `${url}/loki/api/v1/`, tenant: 42 } })
  const { evidence, degraded } = await call('search_logs', { service: 'billing' })
  expect(degraded).toEqual([])
  expect(evidence[0]).toMatchObject({ service: 'billing', role: 'error-log', baseline: 0, strength: 0.5 })
  const errors = RECORDS.filter(
    (each) => each.signal === 'log' && each.resource.service === 'billing' && /ERROR/.test(each.text),
  )
  expect(evidence[0].observed).toBe(errors.length)
  expect(evidence.slice(1).every(isNormal)).toBe(true)
  expect(requests[0].headers).toMatchObject({ authorization: 'Bearer a-token', 'x-scope-orgid': '42' })
})

test("a search's words and service stay text in LogQL, and what comes back is redacted", async () => {
  const odd = 'a"}|~`(b\\'
  const { url } = await serveLoki([line(`saw ${odd} with password=hunter2-hunter2`), line('saw another')])
  const { call } = await toolsWith({ loki: { url } })
  const { evidence, degraded } = await call('search_logs', { service: 'billing', text: odd })
  expect([evidence.map(({ sample }) => sample), degraded]).toEqual([[`saw ${odd} with password=<secret>`], []])
  expect((await call('search_logs', { service: 'billing', text: 'hunter2' })).evidence).toEqual([])
  expect(await call('search_logs', { service: '.+"}' })).toMatchObject({
    error: expect.stringMatching(/^nothing is called/),
    degraded: [],
  })
})

test('a range is read from Loki page by page, with no line lost or repeated where a page ends', async () => {
  const lines = Array.from({ length: 11_000 }, (_, index) =>
    line(`line ${index}`, minute(15) * 1000 + 80_000 * Math.floor(index / 3)),
  )
  const { records, degraded } = await fetched({ loki: await serveLoki(lines).then(({ url }) => ({ url })) })
  expect([new Set(records.map((record) => 'text' in record && record.text)).size, records.length]).toEqual([
    11_000, 11_000,
  ])
  expect(degraded).toEqual([])
})

test('of too many lines only the errors are read, from the whole range, and that is said', async () => {
  const { url } = await serveLoki(RECORDS)
  const { records, degraded } = await fetched({ loki: { url, maxLines: 1000 } })
  expect(records.every((record) => 'text' in record && record.text.includes('ERROR'))).toBe(true)
  expect(records.at(-1)?.timeUs).toBeGreaterThan(minute(19) * 1000)
  expect(degraded).toEqual([expect.stringMatching(/^Loki at .* has over 1000 lines/)])
})

test('get_trace finds a failed trace in Tempo, and a range gives each span once', async () => {
  const spans = RECORDS.filter(({ signal, timeUs }) => signal === 'span' && timeUs > minute(18) * 1000)
  const { url } = await serveTempo(spans)
  const { call } = await toolsWith({ tempo: { url } })
  expect((await call('get_trace', { service: 'billing' })).evidence[0]).toMatchObject({
    service: 'billing',
    role: 'errors',
  })
  expect(await call('get_trace', { traceId: 'abc' })).toMatchObject({
    error: expect.stringMatching(/not found/),
    degraded: [],
  })
  expect((await fetched({ tempo: { url } })).records).toHaveLength(spans.length)
})

test.each<[string, Parameters<typeof serve>[0], string]>([
  ['hangs', () => undefined, 'gave no answer in 0.2 s'],
  ['hangs up', (_, response) => void response.destroy(), 'could not be reached (UND_ERR_SOCKET)'],
  ['is a web page', (_, response) => void response.end('<html>'), 'did not answer as Loki does; check the address'],
  [
    'repeats the password',
    (_, response) => void response.writeHead(401).end('no org id for p@ss-word'),
    'answered 401: no org id for <secret>; set FAULTLINE_LOKI_TOKEN, or sources.loki.tenant',
  ],
  [
    'redirects',
    (_, response) => void response.writeHead(302, { location: '/login' }).end(),
    'answered 302, a redirect, which is not followed; give the address that it leads to',
  ],
])('a server that %s is named in degraded, without its password', async (kind, handler, cause) => {
  const { url, requests } = await serve(handler)
  const timeout = kind === 'hangs' ? '200ms' : '1m'
  const { call } = await toolsWith({ loki: { url: url.replace('//', '//me:p%40ss-word@'), timeout } })
  const { degraded, text, error } = await call('search_logs', { service: 'billing' })
  expect([degraded, error]).toEqual([[`Loki at ${url} ${cause}`], undefined])
  expect(text).toContain(cause)
  expect(
    requests.filter(
      ({ url, headers }) => url.pathname === '/login' || headers.authorization !== `Basic ${btoa('me:p@ss-word')}`,
    ),
  ).toEqual([])
})

test("with no model, an SOP's check reads Loki, and the diagnosis keeps the line or names the failure", async () => {
  const { store } = await toolsOn(summarize(RECORDS.filter(({ signal }) => signal === 'span')))
  async function diagnose(url: string) {
    const config = Config.parse({ sources: { loki: { url } } })
    return deliberate({ store, config, sources: liveSources(config) }, await gather(store, config, SCOPE))
  }
  const { evidence, degraded } = await diagnose((await serveLoki(RECORDS)).url)
  expect([evidence.filter(({ modality }) => modality === 'log'), degraded]).toMatchObject([
    [
      {
        service: 'billing',
        sample: expect.stringMatching(/^ERROR request/),
        query: expect.stringMatching(/^logs\(billing/),
      },
    ],
    [],
  ])
  const down = await serve((_, response) => void response.writeHead(503).end())
  const without = await diagnose(down.url)
  expect([without.causes[0].service, without.degraded]).toEqual(['billing', [`Loki at ${down.url} answered 503`]])
})

test('doctor asks each source, and warns of one that fails or is empty', async () => {
  const [loki, tempo] = [await serveLoki(RECORDS), await serveTempo([])]
  const jaeger = await serve((_, response) => void response.writeHead(404).end())
  const sources = { loki: { url: loki.url }, jaeger: { url: jaeger.url }, tempo: { url: tempo.url } }
  expect(await collect(checkSources(Config.parse({ sources })))).toMatchObject([
    { status: 'ok', text: `Loki at ${loki.url} has 2 labels` },
    { status: 'warn', text: `Jaeger at ${jaeger.url} answered 404` },
    { status: 'warn', text: `Tempo at ${tempo.url} has 0 services` },
  ])
})

test('a source of another environment is not asked', async () => {
  const { url, requests } = await serveLoki(RECORDS)
  await (await toolsWith({ loki: { url, environment: 'staging' } })).call('search_logs', { service: 'billing' })
  expect(requests).toEqual([])
})
