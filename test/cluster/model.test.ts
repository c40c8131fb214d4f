import { randomUUID } from 'node:crypto'
import { Client, Connection } from '@temporalio/client'
import { expect, onTestFinished, test, vi } from 'vitest'
import { recordFeedback } from '../../activities/feedback/record.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { connectTemporal } from '../../service/temporal/client.js'
import { startWorker } from '../../service/temporal/worker.js'
import { blame, cartBurns, errorLines, open, storeOf } from '../model/scenario.js'
import { type Script, scriptedServer } from '../model/scripted-server.js'
import { minute } from '../workflows/scenario.js'
import { temporalAddress as address, describeWithTemporal } from './services.js'

const PATIENTLY = { timeout: 120_000, interval: 50 }

async function setUp(script: Script, model: object, records = cartBurns()) {
  const server = await scriptedServer(script)
  const store = await storeOf(records)
  const config = server.config(model)
  const taskQueue = `test-${randomUUID()}`
  const settings = { address, namespace: 'default', taskQueue, workflowIdPrefix: `${taskQueue}-` }
  const temporal = await connectTemporal(settings)
  onTestFinished(temporal.close)
  const connection = await Connection.connect({ address })
  onTestFinished(() => connection.close())
  const workflow = new Client({ connection }).workflow.getHandle(settings.workflowIdPrefix + open.id)
  const published: Diagnosis[] = []
  const publish = async (diagnosis: Diagnosis) => void published.push(diagnosis)
  onTestFinished((await startWorker({ settings, store, config, publish, onWarning() {} })).stop)
  return { calls: server.calls, store, config, temporal, workflow, published }
}

describeWithTemporal('a model on Temporal', () => {
  test('heartbeats while it is slow, holds up neither a revision nor the resolution, and is asked again once wrong', async () => {
    let released = false
    const slow: Script = async (call) => {
      await vi.waitUntil(() => released, PATIENTLY)
      return blame(call, 'cart')
    }
    const { calls, store, config, temporal, workflow, published } = await setUp(slow, {
      crossReview: false,
      timeout: '5m',
    })
    await temporal.investigate(open)
    await vi.waitUntil(async () => {
      const pending = (await workflow.describe()).raw.pendingActivities ?? []
      return pending.filter((activity) => activity.lastHeartbeatTime).length === 3
    }, PATIENTLY)

    const resolved = { ...open, checkpointsMs: [minute(37), minute(38)], resolvedAtMs: minute(44) }
    await store.incidents.put(resolved, { due: false })
    await temporal.investigate(resolved)
    await vi.waitUntil(() => published.at(-1)?.resolvedAt, PATIENTLY)
    released = true
    await workflow.result()
    expect(published.map(({ reasoner }) => reasoner)).toEqual(['rules', 'rules', 'rules', 'scripted'])
    expect(published[3]).toMatchObject({ asOf: published[2].asOf, resolvedAt: published[2].resolvedAt })
    expect(calls).toHaveLength(3)

    await recordFeedback(store, config, published[3], { wrong: true })
    await temporal.giveFeedback(open.id)
    await workflow.result()
    expect(published.at(-1)).toMatchObject({ modelPasses: 2, causes: [{ component: 'payment' }] })
  })

  test('honours Retry-After, gives up on 500, never retries 401, and keeps secrets out of prompts and history', async () => {
    const secrets = ['hunter2hunter2', 'ada@example.com', 'AKIAIOSFODNN7EXAMPLE', 'key-of-the-model']
    const line = `login failed for ${secrets[1]} password=${secrets[0]} with ${secrets[2]}`
    const failing: Script = (call, earlier) => {
      if (call.agent === 'onset') return { status: 401 }
      if (call.agent === 'diagnoser') return { status: 500, message: `cannot use ${secrets[3]}` }
      const isFirst = !earlier.some(({ agent }) => agent === call.agent)
      return isFirst ? { status: 429, headers: { 'retry-after': '3' } } : blame(call, 'cart')
    }
    const records = [...cartBurns(), ...errorLines('cart', line)]
    const { calls, temporal, workflow, published } = await setUp(failing, { crossReview: false }, records)
    vi.stubEnv('OPENAI_API_KEY', secrets[3])
    onTestFinished(() => void vi.unstubAllEnvs())
    await temporal.awaitInvestigation(open.id)

    const of = (name: string) => calls.filter(({ agent }) => agent === name)
    expect(['onset', 'diagnoser', 'detective'].map((name) => of(name).length)).toEqual([1, 3, 2])
    expect(of('detective')[1].atMs - of('detective')[0].atMs).toBeGreaterThan(2900)
    expect(published[1]).toMatchObject({ reasoner: 'scripted', degraded: [expect.stringMatching(/500.*401/)] })
    const history = JSON.stringify(await workflow.fetchHistory())
    const payloads = [...history.matchAll(/"data":"([\w+/=]+)"/g)].map(([, data]) => Buffer.from(data, 'base64'))
    const prompts = JSON.stringify(calls.map(({ body }) => body))
    for (const secret of secrets) expect(prompts + history + payloads.join()).not.toContain(secret)
    // The history has the case's id and the model's claim, and none of the evidence.
    expect(prompts).toContain('login failed')
    expect(payloads.join()).toMatch(/abc123-1.*cart changed/s)
    expect(payloads.join()).not.toContain('login failed')
  })
})
