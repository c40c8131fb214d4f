import { expect, test } from 'vitest'
import { mergeSummaries } from '../../analysis/summaries/merge.js'
import { decodeOtlpDocument } from '../../streams/ingest/otlp/decode.js'
import { START_S, windowsOf } from './windows.js'

const at = `${START_S + 1}000000000`
const resource = (stringValue: string) => ({ attributes: [{ key: 'service.name', value: { stringValue } }] })
const line = { timeUnixNano: at, body: { stringValue: '"GET /a HTTP/1.1" 502 5 "-" "curl" 1 "cart@docker" "-" 9ms' } }
const logged = decodeOtlpDocument('logs', {
  resourceLogs: [{ resource: resource('proxy'), scopeLogs: [{ logRecords: [line, line] }] }],
}).records

function traced(service: string) {
  const spans = [{ traceId: 'a1', spanId: 'b1', name: 'GET /a', kind: 2, startTimeUnixNano: at, endTimeUnixNano: at }]
  return decodeOtlpDocument('traces', { resourceSpans: [{ resource: resource(service), scopeSpans: [{ spans }] }] })
    .records
}

test('an access log gives a failure rate, a latency and a call, with no trace to open', () => {
  const [{ operations, calls }] = windowsOf([...logged, ...traced('cart')])
  const timing = { service: 'proxy', errors: 2, weight: 2, slowestUs: 9000, failedTraceId: '' }
  expect(operations).toMatchObject([{ service: 'cart' }, { ...timing, operation: 'GET /a', root: true }])
  expect(calls).toMatchObject([{ ...timing, callee: 'cart' }])
})

test("a service's own spans take the place of its access log, in whichever partition they are", () => {
  const [together] = windowsOf([...logged, ...traced('proxy')])
  expect(together).toMatchObject({ operations: [{ weight: 1, errors: 0 }], calls: [], logs: [{ count: 2 }] })
  expect(mergeSummaries([...windowsOf(logged), ...windowsOf(traced('proxy'))])).toEqual(together)
})
