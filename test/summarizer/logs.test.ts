import { expect, test } from 'vitest'
import { redactor } from '../../analysis/redaction/redact.js'
import { resourceOf } from '../../schemas/resource.js'
import { kubernetesRecord } from '../../streams/ingest/meaning/kubernetes-events.js'
import { logAt } from '../pipeline/telemetry.js'
import { config, START_S, windowsOf } from './windows.js'

const rowsOf = (...texts: string[]) =>
  windowsOf(texts.map((text, n) => redactor(config)({ ...logAt(START_S * 1000 + n, text), severity: 0 })))[0].logs

const TRACEBACKS = {
  Python: [
    [
      'Traceback (most recent call last):',
      '  File "/app/a.py", line 3, in pay',
      '    raise KeyError("sku")',
      '    ^^^^^',
    ],
    "KeyError: 'sku'",
    [],
  ],
  Java: [
    [],
    'java.lang.IllegalStateException: no pool',
    ['\tat com.a.Pool.get(Pool.java:9)', 'at java.base/java.lang.Thread.run(Thread.java:840)', '\t... 12 more'],
  ],
  Go: [
    [],
    'panic: runtime error: index out of range',
    [
      'goroutine 7 [running]:',
      'main.(*Cart).Add(0xc000, {0x1, 0x2})',
      '\t/app/cart.go:31 +0x1d',
      'created by main.run',
    ],
  ],
  Node: [[], 'TypeError: x is not a function', ['    at pay (/app/a.js:3:9)', 'at async /app/b.js:1:2']],
  '.NET': [
    [],
    'System.TimeoutException: no answer',
    ['   at Shop.Cart.Add(Int32 id) in /src/Cart.cs:line 4', '   --- End of inner exception stack trace ---'],
  ],
} as const

test.each(Object.entries(TRACEBACKS))(
  'a traceback of %s is one error, whole or a line at a time',
  (_, [before, thrown, after]) => {
    const lines = [...before, thrown, ...after]
    for (const rows of [rowsOf(...lines), rowsOf(lines.join('\n'))]) {
      expect(rows).toMatchObject([{ count: 1, sample: thrown }])
      expect(rows[0].severity).toBeGreaterThanOrEqual(17)
    }
  },
)

test('a long traceback keeps its first line and what was thrown', () => {
  const [frames, thrown] = TRACEBACKS.Python
  const text = ['ERROR Exception on /pay', ...Array(200).fill(frames).flat(), thrown].join('\n')
  expect(rowsOf(text)).toMatchObject([
    { template: 'ERROR Exception on pay KeyError: sku', sample: `ERROR Exception on /pay\n${thrown}` },
  ])
})

test('a cause on a line of its own joins the sample of its error', () => {
  const lines = ['java.sql.SQLException: no link', 'Caused by: java.net.ConnectException: Connection refused']
  expect(rowsOf(...lines)).toMatchObject([{ count: 1, sample: lines.join('\n') }])
})

test.each([
  `ERROR ${'while calling a thing: '.repeat(40)}no space left on device`,
  JSON.stringify({ a: 'b c '.repeat(200), msg: 'failed', error: 'no space left on device', z: 'd e '.repeat(200) }),
])('a long line keeps its cause %#', (text) => {
  const [{ sample }] = rowsOf(text)
  expect([sample.includes('no space left on device'), sample.length <= 500]).toEqual([true, true])
})

test('ordinary lines are not taken for frames', () => {
  expect(
    rowsOf('at least one retry failed', '      Now listening', 'created by admin', 'cache.flush done'),
  ).toHaveLength(4)
})

test("a node's own lines have no service", () => {
  const [{ logs }] = windowsOf([{ ...logAt(START_S * 1000), resource: resourceOf({ node: 'n1' }) }])
  expect(logs).toMatchObject([{ service: '', node: 'n1' }])
})

test.each([
  ['Killing', 'Stopping container cart', undefined],
  ['Killing', 'Container cart failed liveness probe, will be restarted', 'restart'],
  ['ScalingReplicaSet', 'Scaled up replica set cart-5d8f7c9b6d to 3', 'scale'],
  ['SuccessfulRescale', 'New size: 4', 'scale'],
  ['DeploymentRollback', 'Rolled back', 'rollback'],
])('the Kubernetes event %s, %j, is of kind %s', (reason, message, kind) => {
  const object = { objectKind: 'Pod', objectName: 'cart-0', namespace: 'shop', node: '' }
  const record = kubernetesRecord({ reason, message, warning: false, time: '', ...object }, 1)
  expect([record.kind, record.resource.namespace]).toEqual([kind, 'shop'])
})
