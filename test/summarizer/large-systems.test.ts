import { expect, test } from 'vitest'
import { resourceOf } from '../../schemas/resource.js'
import { MAX_QUIET_OPERATIONS } from '../../streams/summarizer/sequence-rows.js'
import { START_S, windowsOf } from './windows.js'

const podOf = (instance: string) => resourceOf({ service: 'orders', instance, node: 'node-1' })
const timeUs = (minute: number, order: number) => (START_S + 60 * minute) * 1e6 + 1000 + order

const request = (minute: number, operation: string, order: number) => ({
  signal: 'span',
  resource: podOf('orders-a'),
  timeUs: timeUs(minute, order),
  durationUs: 500,
  traceId: `${minute}-${operation}-${order}`,
  spanId: 'root',
  parentSpanId: '',
  operation,
  kind: 'server',
  failed: false,
  peer: '',
})

test('past the limit, sequences are kept for every busy operation, and for the same quiet ones in each window', () => {
  const quiet = Array.from({ length: MAX_QUIET_OPERATIONS + 500 }, (_, number) => `GET /page_${number}`)
  const busy = Array.from({ length: 20 }, (_, number) => `GET /busy_${number}`)
  const spansIn = (minute: number, names: string[]) => [
    ...names.map((name) => request(minute, name, 0)),
    ...busy.flatMap((name) => Array.from({ length: 8 }, (_, order) => request(minute, name, order))),
  ]
  const windows = windowsOf([...spansIn(0, quiet), ...spansIn(1, quiet.toReversed())])
  const [first, second] = windows.map(({ sequences }) => sequences.map(({ operation }) => operation))
  expect(first).toHaveLength(MAX_QUIET_OPERATIONS + busy.length)
  expect(first).toEqual(expect.arrayContaining(busy))
  expect(second).toEqual(first)
  expect(windows[0].operations).toHaveLength(quiet.length + busy.length)
})

test("a request's routine lines are counted for the service, and all other lines for their pod", () => {
  const lines = [
    ['Handled the order', 9, 'abc'],
    ['Could not charge the card', 17, 'abc'],
    ['Retrying the charge', 9, 'abc'],
    ['Swept the carts', 9, ''],
  ].flatMap(([text, severity, traceId]) =>
    ['orders-a', 'orders-b'].map((pod, order) => {
      return { signal: 'log', resource: podOf(pod), timeUs: timeUs(0, order), text, severity, traceId, spanId: '' }
    }),
  )
  expect(windowsOf(lines)[0].logs.map(({ instance, template, count }) => [instance, template, count])).toEqual([
    ['', 'Handled the order', 2],
    ...['orders-a', 'orders-b'].flatMap((pod) => [
      [pod, 'Could not charge the card', 1],
      [pod, 'Retrying the charge', 1],
      [pod, 'Swept the carts', 1],
    ]),
  ])
})
