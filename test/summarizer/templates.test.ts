import { expect, test } from 'vitest'
import { severityInText } from '../../streams/ingest/meaning/severity.js'
import { logTemplate, operationTemplate } from '../../streams/summarizer/templates.js'

test.each([
  ['2024-03-01T10:00:00Z order 4711 paid in 12.5ms', 'order paid in'],
  ['user=alice region="eu west" signed in', 'signed in'],
  ['{"level":"info","ts":17,"msg":"cache miss for 12"}', 'cache miss for'],
  ['10:00:01 WARN Pool.java:88 no free connection for tenant acme', 'WARN Pool.java:88 no free connection for'],
  ['request TraceID: ffc8ca7e4c8f06c7 done\n  at line two', 'request done'],
  ['订单 42 支付失败', '订单 支付失败'],
  ['订单12345处理失败', '订单 处理失败'],
  ['level=error err="connection refused"', 'connection refused'],
  ['cafe\u0301 ferme\u0301', 'caf\u00e9 ferm\u00e9'],
  ['भुगतान विफल', 'भुगतान विफल'],
  [
    '10.0.0.1 - - [04/Mar/2025:14:00:01 +0000] "GET /item/7?a=b HTTP/1.1" 502 5 "-" "Mozilla/5.0 (X11)"',
    'GET /item/* 502',
  ],
  ['[Tue Mar 04 14:00:01 2025] [core:notice] up', 'core:notice up'],
  ['12345', '(no words)'],
])('the template of %j is %j', (line, template) => {
  expect(logTemplate(line)).toBe(template)
})

test.each([
  ['10:00:01 ERROR it broke', 17],
  ['INFO retrying after ERROR', 9],
  ['level=warn msg="disk filling"', 13],
  ['{"severity":"critical"}', 21],
  ['[error] upstream closed', 17],
  ['E0301 10:00:00.1 1 main.go:9] no route', 17],
  ['java.lang.IllegalStateException: closed', 17],
  ['log_level=error disk', 17],
  ['"GET /a HTTP/1.1" 502 17', 17],
  ['"GET /a HTTP/1.1" 200 512', 0],
  ['lb[1]: 10.0.0.1:1 web cart/<NOSRV> 0/-1/-1/-1/0 503 212 - - SC-- 1/1/0/0/0 0/0 "GET /a HTTP/1.1"', 17],
  ['finished with no error', 0],
])('the severity of %j is %i', (line, severity) => {
  expect(severityInText(line)).toBe(severity)
})

test('ids leave the name of an operation, and versions stay', () => {
  expect(operationTemplate('GET /api/v2/orders/4711/items/0b9f8d3e-1c2a-4b5c-9d6e-7f8091a2b3c4?full=1')).toBe(
    'GET /api/v2/orders/*/items/*',
  )
})

test.each([
  [
    'WARN Pool.java:88 no free connection',
    'WARN Pool.java:12 no free connection',
    'WARN Pool.java:12 no free connection',
  ],
  ['"GET /a HTTP/1.1" 200 5', '"GET /a HTTP/1.1" 502 5', 'GET /a 502'],
  ['"GET /a HTTP/1.1" 999 5', '"GET /a HTTP/1.1" 404 5', 'GET 404'],
  ['psycopg2.errors.Locked: 1', 'psycopg3.errors.Locked: 1', 'psycopg3.errors.Locked:'],
  ['order 11 paid', 'order 97 paid', 'order paid'],
])('after %j, the template of %j is still %j', (before, line, template) => {
  logTemplate(before)
  expect(logTemplate(line)).toBe(template)
})
