// `npm run record:histories` adds to the fixtures that test/workflows/histories.test.ts replays. It replaces none.
import { randomUUID } from 'node:crypto'
import { existsSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { Client, Connection } from '@temporalio/client'
import { historyToJSON } from '@temporalio/common/proto-utils'
import { expect, onTestFinished, test, vi } from 'vitest'
import { recordFeedback } from '../../activities/feedback/record.js'
import type { Config } from '../../schemas/config/config.js'
import { connectTemporal } from '../../service/temporal/client.js'
import { startWorker } from '../../service/temporal/worker.js'
import { blame, cartBurns, open, storeOf } from '../model/scenario.js'
import { scriptedServer } from '../model/scripted-server.js'
import { config as byRule, minute } from '../workflows/scenario.js'
import { temporalAddress as address } from './services.js'

/** The latest patch of the workflows. Change it with each new one. */
const PATCH = 'cases-by-id'
const LONG_WAIT = { timeout: 120_000, interval: 50 }
/** These would name the machine and its folders. */
const PRIVATE = ['identity', 'stackTrace']

async function setUp(config: Config = byRule, stored = open) {
  const store = await storeOf(cartBurns(), stored)
  const taskQueue = `recorded-${randomUUID()}`
  const settings = { address, namespace: 'default', taskQueue, workflowIdPrefix: `${taskQueue}-` }
  const temporal = await connectTemporal(settings)
  onTestFinished(temporal.close)
  const connection = await Connection.connect({ address })
  onTestFinished(() => connection.close())
  const { workflow } = new Client({ connection })
  onTestFinished((await startWorker({ settings, store, config, publish: async () => {}, onWarning() {} })).stop)
  const investigation = workflow.getHandle(settings.workflowIdPrefix + open.id)

  async function save(name: string, workflowId = investigation.workflowId, runId?: string) {
    const history = await workflow.getHandle(workflowId, runId).fetchHistory()
    const anonymous = JSON.parse(historyToJSON(history), (key, value) => {
      if (value?.kind === 'TASK_QUEUE_KIND_STICKY') return undefined
      return PRIVATE.includes(key) ? undefined : value
    })
    const path = `test/workflows/histories/${PATCH}-${name}.json.gz`
    if (!existsSync(path)) writeFileSync(path, gzipSync(JSON.stringify({ workflowId, history: anonymous })))
    return history.events ?? []
  }
  return { store, temporal, investigation, save }
}

test('an incident that waits, is revised and resolves; then feedback on it', async () => {
  const { store, temporal, investigation, save } = await setUp()
  await temporal.investigate(open)
  await vi.waitUntil(
    async () => (await investigation.fetchHistory()).events?.some((each) => each.timerStartedEventAttributes),
    LONG_WAIT,
  )
  await store.incidents.put(
    { ...open, checkpointsMs: [minute(37), minute(38)], resolvedAtMs: minute(44) },
    { due: false },
  )
  await temporal.investigate(open)
  await investigation.result()
  await save('revised-and-resolved')

  await recordFeedback(store, byRule, await store.diagnoses.get(open.id), { wrong: true })
  await temporal.giveFeedback(open.id)
  await investigation.result()
  const [child] = (await save('feedback')).flatMap((each) => each.childWorkflowExecutionCompletedEventAttributes ?? [])
  await save('reflection', child.workflowExecution?.workflowId)
})

test('an analysis that fails', async () => {
  const { store, temporal, save } = await setUp()
  vi.spyOn(store.windows, 'knownGood').mockRejectedValue(new Error('the disk is full'))
  await temporal.awaitInvestigation(open.id)
  expect((await save('failed-analysis')).some((each) => each.activityTaskFailedEventAttributes)).toBe(true)
})

test('a model, which calls tools, reviews, and fails as one expert', async () => {
  const server = await scriptedServer((call) => {
    if (call.agent === 'onset') return { status: 401 }
    const isFirst = call.hasTools && !call.user.includes('Called')
    return isFirst ? { reply: [{ tool: 'list_changes', arguments: {} }] } : blame(call, 'cart')
  })
  const { store, temporal, save } = await setUp(server.config())
  await temporal.awaitInvestigation(open.id)
  expect(await store.diagnoses.get(open.id)).toMatchObject({ reasoner: 'scripted' })
  await save('model')
})

test('a long incident, which continues as new', async () => {
  const checkpointsMs = Array.from({ length: 60 }, (_, index) => minute(31 + index / 5))
  const { temporal, investigation, save } = await setUp(byRule, { ...open, checkpointsMs })
  await temporal.awaitInvestigation(open.id)
  const [started] = (await investigation.fetchHistory()).events ?? []
  const firstRunId = started.workflowExecutionStartedEventAttributes?.firstExecutionRunId
  const events = await save('continued-as-new', investigation.workflowId, firstRunId)
  expect(events.at(-1)?.workflowExecutionContinuedAsNewEventAttributes).toBeTruthy()
})
