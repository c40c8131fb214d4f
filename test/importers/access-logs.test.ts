import { expect, test } from 'vitest'
import { decodeOtlpDocument } from '../../streams/ingest/otlp/decode.js'
import { lines, NOON, NOON_S, NOON_US, readFile } from './read.js'

const AT = '[14/Mar/2024:12:00:00 +0000]'
const COMMON = `10.0.0.1 - - ${AT} "POST /buy?id=1 HTTP/1.1" 502 17`
const COMBINED = `${COMMON} "-" "Mozilla/5.0 (X11; Linux) like Gecko, Safari"`
const ISTIO = 'outbound|8080||cart.shop.svc.cluster.local'

/** Each is a POST /buy that failed with a 502 at noon: its duration in ms, its upstream, and the line. */
const LINES: Record<string, [number, string, string | object]> = {
  common: [0, '', COMMON],
  combined: [0, '', COMBINED],
  'Apache with %D': [250, '', `${COMBINED} 250000`],
  'Apache with its site': [0, '', `shop.example:443 ${COMBINED}`],
  'nginx with a bare time': [250, '', `${COMBINED} "-" 0.250 0.248 .`],
  'nginx with named times': [250, '10.0.0.5', `${COMBINED} rt=0.250 urt="0.248" ua="10.0.0.5:80"`],
  'ingress-nginx': [
    250,
    'cart',
    `${COMBINED} 83 0.250 [default-cart-8080] [] 10.0.0.4:80, 10.0.0.5:80 0, 0 0.1, 0.1 502, 502 9f1c`,
  ],
  Traefik: [250, 'cart', `${COMBINED} 17 "cart@docker" "http://10.0.0.5:80" 250ms`],
  Envoy: [
    250,
    '10.0.0.5',
    `[${NOON}] "POST /buy HTTP/2" 502 UF 154 0 250 - "10.0.3.1" "curl" "cc21" "shop" "tcp://10.0.0.5:80"`,
  ],
  Istio: [
    250,
    'cart.shop.svc.cluster.local',
    `[${NOON}] "POST /buy HTTP/1.1" 502 - via_upstream - "-" 0 135 250 249 "-" "curl" "84" "cart:8080" "10.0.0.5:80" ${ISTIO} 10.0.0.2:37652 10.0.1.1:8080 10.0.0.2:46520 - default`,
  ],
  HAProxy: [
    250,
    'cart',
    'Mar 14 12:00:00 lb proxy[12]: 10.0.0.1:3331 [14/Mar/2024:12:00:00.000] web~ cart/s1 0/0/1/-1/250 502 209 - - SH-- 1/1/0/0/0 0/0 {shop} "POST /buy HTTP/1.1"',
  ],
  ALB: [
    250,
    'cart',
    `https ${NOON} app/lb/50dc 10.0.0.1:2817 10.0.0.5:80 0.000 0.250 0.000 502 502 34 366 "POST https://shop:443/buy HTTP/1.1" "curl/7.46.0" ECDHE TLSv1.2 arn:aws:elasticloadbalancing:us-east-2:1:targetgroup/cart/73e2 "Root=1" "-" "-" 0 ${NOON} "forward" "-" "-"`,
  ],
  OpenStack: [
    250,
    '',
    '2024-03-14 12:00:00.000 257 INFO nova.wsgi.server [req-1 - - -] 10.0.0.1 "POST /buy HTTP/1.1" status: 502 len: 18 time: 0.2500001',
  ],
  Gin: [250, '', '[GIN] 2024/03/14 - 12:00:00 | 502 |     250ms |  10.0.0.1 | POST     "/buy"'],
  IIS: [
    250,
    '',
    '#Version: 1.0\n#Fields: date time cs-method cs-uri-stem cs(User-Agent) sc-status time-taken\n2024-03-14 12:00:00 POST /buy a;b,c 502 250',
  ],
  'a CSV with decimal commas': [1250.5, '', `time;method;path;status;duration (ms)\n${NOON};POST;/buy;502;1.250,5`],
  'a CSV export': [250, 'cart', `time,method,path,status,duration_ms,upstream\n${NOON},POST,/buy,502,250,cart`],
  "Docker's file": [250, '', { log: `${COMBINED} 0.250\n`, stream: 'stdout', time: NOON }],
  'nginx in JSON': [
    250,
    '10.0.0.5',
    {
      time_local: AT.slice(1, -1),
      request: 'POST /buy HTTP/1.1',
      status: '502',
      request_time: '0.250',
      host: 'shop',
      upstream_addr: '10.0.0.5:80',
    },
  ],
  'Envoy in JSON': [
    250,
    'cart.shop.svc.cluster.local',
    { start_time: NOON, method: 'POST', path: '/buy', response_code: 502, duration: 250, upstream_cluster: ISTIO },
  ],
  'Traefik in JSON': [
    250,
    'cart',
    {
      DownstreamStatus: 502,
      Duration: 25e7,
      RequestMethod: 'POST',
      RequestPath: '/buy',
      ServiceName: 'cart@docker',
      StartUTC: NOON,
      level: 'info',
      msg: '',
      time: NOON,
    },
  ],
  Caddy: [
    250,
    '',
    {
      level: 'error',
      ts: NOON_S,
      msg: 'handled request',
      request: { proto: 'HTTP/2.0', method: 'POST', host: 'shop', uri: '/buy' },
      duration: 0.25,
      status: 502,
    },
  ],
  ECS: [
    250,
    '',
    {
      '@timestamp': NOON,
      http: { request: { method: 'POST' }, response: { status_code: 502 } },
      url: { path: '/buy' },
      event: { duration: 25e7 },
    },
  ],
  'Google Cloud': [
    250,
    '',
    {
      timestamp: NOON,
      severity: 'WARNING',
      httpRequest: { requestMethod: 'POST', requestUrl: 'https://shop/buy', status: 502, latency: '0.25s' },
    },
  ],
  'pino-http': [
    250,
    '',
    {
      level: 30,
      time: NOON_S * 1000,
      req: { method: 'POST', url: '/buy' },
      res: { statusCode: 502 },
      responseTime: 250,
      msg: 'request errored',
    },
  ],
  logfmt: [250, '', `ts=${NOON} method=POST path=/buy status=502 duration=250ms`],
}

function expected(durationMs: number, upstream: string) {
  const span = { signal: 'span', timeUs: NOON_US, operation: 'POST /buy', failed: true, resource: { service: 'proxy' } }
  const server = {
    ...span,
    kind: 'server',
    parentSpanId: '',
    durationUs: durationMs * 1000,
    detail: { status: 502, fromLog: true },
  }
  return [{ signal: 'log' }, server, ...(upstream ? [{ ...span, kind: 'client', peer: upstream }] : [])]
}

function sentAsOtlp(...bodies: string[]) {
  const logRecords = bodies.map((stringValue) => ({ timeUnixNano: `${NOON_US}000`, body: { stringValue } }))
  const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'proxy' } }] }
  return decodeOtlpDocument('logs', { resourceLogs: [{ resource, scopeLogs: [{ logRecords }] }] }).records
}

test.each(Object.entries(LINES))('%s gives a request', async (_, [durationMs, upstream, line]) => {
  const { all, warnings, skipped } = await readFile('proxy-access.log', lines(line))
  expect(all).toMatchObject(expected(durationMs, upstream))
  expect([warnings, skipped.count]).toEqual([[], 0])
})

test.each(Object.entries(LINES).filter(([name]) => !/IIS|CSV|logfmt/.test(name)))(
  '%s gives the same request inside OTLP',
  (_, [durationMs, upstream, line]) => {
    expect(sentAsOtlp(lines(line).trimEnd())).toMatchObject(expected(durationMs, upstream))
  },
)

test('equal lines are different requests, and a payload that is sent again gives the same ones', async () => {
  const ids = (records: object[]) => records.flatMap((record) => (record.signal === 'span' ? record.traceId : []))
  expect(new Set(ids((await readFile('a.log', lines(COMMON, COMMON))).all)).size).toBe(2)
  expect(new Set(ids([...sentAsOtlp(COMMON, COMMON), ...sentAsOtlp(COMMON, COMMON)])).size).toBe(2)
})

test('a 4xx is no failure, and a path that was not found names no operation', () => {
  expect(sentAsOtlp(COMMON.replace('502', '404'))[1]).toMatchObject({
    failed: false,
    operation: 'POST',
    detail: { status: 404 },
  })
})

test.each([
  'DEBUG http://cart:80 "GET /a HTTP/1.1" 500 12',
  '[error] 7#7: connect() failed, request: "GET /a HTTP/1.1", upstream: "http://10.0.0.5:80/a"',
  JSON.stringify({ msg: 'called', method: 'GET', url: 'http://cart/a', status: 500 }),
])('%s is no request that the service answered', (line) => {
  expect(sentAsOtlp(line)).toMatchObject([{ signal: 'log' }])
})

test('figures for each route stay metrics', async () => {
  const { rows } = await readFile('m.csv', lines('time,service,method,path,status,count', `${NOON},cart,GET,/a,200,7`))
  expect(rows.map(({ signal }) => signal)).not.toContain('span')
})
