import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { shipped } from '../../activities/sops/library.js'
import { REASONS } from '../../analysis/kubernetes/reasons.js'
import { analyse } from '../../offline/analyse.js'
import { diagnoseQueries } from '../../offline/diagnose.js'
import { temporaryFolder } from '../workflows/scenario.js'
import { ago, app, crashing, event, merged, NODES, NOW, pending, type Raw, waiting } from './objects.js'
import { CART_POD, cart, web } from './scenes.js'

async function diagnose(items: Raw[], files: Record<string, string> = {}) {
  const folder = temporaryFolder()
  const cluster = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...NODES, ...items] })
  for (const [name, text] of Object.entries({ 'cluster.json': cluster, ...files }))
    writeFileSync(join(folder, name), text)
  const range = { fromMs: NOW - 900_000, toMs: NOW }
  return (await analyse([folder], {}, (analysis) => diagnoseQueries(analysis, [range])))[0]
}

test('each reason has one SOP', () => {
  const named = shipped().sops.flatMap(({ parent, when = [] }) =>
    parent === 'kubernetes' ? when.flatMap(({ matching = [] }) => matching) : [],
  )
  expect(named.sort()).toEqual(
    Object.keys(REASONS)
      .map((reason) => `${reason}:`)
      .sort(),
  )
})

test('a pod that cannot be scheduled gets advice on scheduling, and its callers are its impact', async () => {
  const hungry = { container: { resources: { requests: { memory: '64Gi' } } } }
  const diagnosis = await diagnose([...web(), ...cart(pending('2 Insufficient memory'), hungry)])
  expect(diagnosis).toMatchObject({
    summary: expect.stringMatching(/requests memory=64Gi for each pod, and the largest node has 8Gi\.$/),
    chain: [{ stage: 'cause' }, { stage: 'impact', text: 'it affects web (its calls may fail)' }],
    missing: [],
  })
  expect(diagnosis.nextSteps).toEqual([
    expect.stringContaining('set resources deployment/cart'),
    expect.stringContaining('add a node'),
    expect.stringContaining('counts requests'),
  ])
})

test('the rollout that brought a fault is shown with its difference', async () => {
  const revision = (number: number) => ({
    metadata: { annotations: { 'deployment.kubernetes.io/revision': `${number}` } },
  })
  const [deployment, current, ...rest] = cart(waiting('InvalidImageName'))
  const [, earlier] = cart({ replicas: 0, container: { image: 'cart:0' } })
  const old = merged(merged(earlier, revision(1)), { metadata: { name: 'cart-1', creationTimestamp: ago(9000) } })
  const diagnosis = await diagnose([deployment, merged(current, revision(2)), old, ...rest])
  expect(diagnosis.causes).toMatchObject([{ reason: 'image-not-found' }])
  expect(diagnosis.changes).toEqual([expect.stringContaining('image cart:0 → registry.example/cart:1')])
})

test("restarts and failed requests that have passed are no cause, even in a pod's access log", async () => {
  const line = (seconds: number) =>
    `${ago(seconds)} 10.0.0.1 - - [01/Mar/2026:11:55:00 +0000] "GET /cart HTTP/1.1" ${seconds < 260 && seconds > 200 ? 502 : 200} 5`
  const log = Array.from({ length: 290 }, (_, index) => line(290 - index)).join('\n')
  const backOff = event(CART_POD, 'BackOff', 'Back-off restarting failed container', { lastTimestamp: ago(200) })
  expect(await diagnose([...cart(), backOff], { 'cart.log': log })).toMatchObject({
    status: 'inconclusive',
    causes: [],
  })
})

test("a crash outranks the callers' errors that the metrics show, and they are its harm", async () => {
  const rows = Array.from({ length: 120 }, (_, index) => 1800 - 15 * (index + 1)).flatMap((seconds) => [
    `${ago(seconds + 1)},web,error_rate,${seconds < 90 ? 0.4 : 0.001}`,
    `${ago(seconds + 1)},mail,error_rate,0.001`,
  ])
  const metrics = `time,service,metric,value\n${rows.join('\n')}\n`
  const diagnosis = await diagnose([...web(), ...cart(crashing(137, 'OOMKilled')), ...app('mail')], {
    'm.csv': metrics,
  })
  expect(diagnosis).toMatchObject({ status: 'diagnosed', ruledOut: [{ component: 'web' }] })
  expect(diagnosis.causes[0]).toMatchObject({ service: 'cart', namespace: 'shop', reason: 'oom-killed' })
  expect(diagnosis.chain.at(-1)).toMatchObject({ stage: 'impact', component: 'web' })
})
