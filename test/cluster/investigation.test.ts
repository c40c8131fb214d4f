import { fork } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client, Connection } from '@temporalio/client'
import { expect, onTestFinished, test, vi } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import { connectTemporal } from '../../service/temporal/client.js'
import { startWorker } from '../../service/temporal/worker.js'
import { StoreUnavailable } from '../../store/location.js'
import { advance } from '../../workflows/investigate.js'
import { faultline } from '../cli/faultline.js'
import { config, incident, minute, storeWith, temporaryFolder } from '../workflows/scenario.js'
import { describeWithTemporal, temporalAddress } from './services.js'

const PATIENTLY = { timeout: 120_000, interval: 50 }
const resolved = incident({ resolvedAtMs: minute(45) })

async function setUp(stored: Incident) {
  const home = temporaryFolder()
  const path = join(home, 'faultline.db')
  const store = await storeWith(stored, path)
  const taskQueue = `test-${randomUUID()}`
  const settings = { address: temporalAddress, namespace: 'default', taskQueue, workflowIdPrefix: `${taskQueue}-` }
  const temporal = await connectTemporal(settings)
  onTestFinished(temporal.close)
  const connection = await Connection.connect({ address: temporalAddress })
  onTestFinished(() => connection.close())
  const client = new Client({ connection })
  const workflow = client.workflow.getHandle(settings.workflowIdPrefix + stored.id)
  const published: Diagnosis[] = []

  async function work(beforePublishing: (diagnosis: Diagnosis) => Promise<void> = async () => {}): Promise<void> {
    const publish = (diagnosis: Diagnosis) => beforePublishing(diagnosis).then(() => void published.push(diagnosis))
    onTestFinished((await startWorker({ settings, store, config, publish })).stop)
  }
  const events = async () => (await workflow.fetchHistory()).events ?? []
  /** For each activity of the latest run: its name, and the attempt that ended it. */
  async function attempts(): Promise<string[]> {
    const history = await events()
    return history.flatMap(({ activityTaskStartedEventAttributes: started }) => {
      const scheduled = history[Number(started?.scheduledEventId) - 1]?.activityTaskScheduledEventAttributes
      return started ? `${scheduled?.activityType?.name} ${started.attempt}` : []
    })
  }
  return { home, path, store, settings, temporal, client, workflow, published, work, events, attempts }
}

describeWithTemporal('an investigation on Temporal', () => {
  test('survives SIGKILL of its worker, and runs no finished activity again', async () => {
    const { path, settings, temporal, workflow, published, work, attempts } = await setUp(resolved)
    const doomed = fork(new URL('stalling-worker.mjs', import.meta.url), [path, JSON.stringify(settings)], {
      execArgv: [],
    })
    onTestFinished(() => void doomed.kill('SIGKILL'))
    const stalled = once(doomed, 'message')
    await temporal.investigate(resolved)
    await stalled
    doomed.kill('SIGKILL')
    await once(doomed, 'exit')

    await work()
    await workflow.result()
    expect(published.map(({ sequence, causes }) => `${sequence} ${causes[0].component}`)).toEqual(['1 cart', '2 cart'])
    expect((await attempts()).filter((line) => /^revise/.test(line))).toEqual(['revise 2', 'revise 1'])
  })

  test('gives up on an activity after five attempts, and still reports the incident', async () => {
    const { store, temporal, published, work } = await setUp(incident())
    const reads = vi.spyOn(store.windows, 'knownGood').mockRejectedValue(new Error('disk on fire'))
    await work()
    await temporal.awaitInvestigation('abc123')
    expect(reads).toHaveBeenCalledTimes(5)
    expect(published).toMatchObject([{ status: 'inconclusive', degraded: [expect.stringContaining('disk on fire')] }])
  })

  test('waits out an outage of the store without using up an attempt', async () => {
    const { store, temporal, published, work, attempts } = await setUp(incident())
    vi.spyOn(store.windows, 'knownGood').mockRejectedValueOnce(new StoreUnavailable('the database is restarting'))
    await work()
    await temporal.awaitInvestigation('abc123')
    expect(await attempts()).toContain('revise 1')
    expect(published).toMatchObject([{ status: 'diagnosed' }])
  })

  test('does nothing twice when an incident is delivered again, during its run or after it', async () => {
    const { temporal, workflow, published, work, attempts } = await setUp(resolved)
    await work()
    await Promise.all([1, 2, 3].map(() => temporal.investigate(resolved)))
    await workflow.result()
    await temporal.investigate(resolved)
    await workflow.result()
    expect(published.map(({ sequence }) => sequence)).toEqual([1, 2])
    expect(await attempts()).toEqual(['findDue 1'])
  })

  test('stays open until the incident resolves, and takes up a reopening that races with its end', async () => {
    const { store, temporal, workflow, published, work, events } = await setUp(incident())
    const change = async (changed: Incident) => {
      await store.incidents.put(changed, { due: false })
      await temporal.investigate(changed)
    }
    await work()
    await temporal.investigate(incident())
    await vi.waitUntil(async () => (await events()).some((event) => event.timerStartedEventAttributes), PATIENTLY)

    // This is the last read of the look that finds all done, so the change arrives just after it.
    let raced = false
    vi.spyOn(store.diagnoses, 'unpublished').mockImplementation(async () => {
      if (published.length === 2 && !raced) {
        raced = true
        await change(incident({ checkpointsMs: [minute(32), minute(36)], resolvedAtMs: minute(50) }))
      }
      return []
    })
    await change(resolved)
    await workflow.result()
    expect(published.map(({ resolvedAt }) => resolvedAt?.slice(11, 16))).toEqual([
      undefined,
      '10:45',
      undefined,
      '10:50',
    ])
  })

  test('continues as new through a long incident and a failed publication, with the offline result', async () => {
    const long = incident({ checkpointsMs: Array.from({ length: 60 }, (_, index) => minute(31 + index / 2)) })
    const { temporal, published, work, events } = await setUp(long)
    await work(vi.fn().mockRejectedValueOnce(new Error('no broker')).mockResolvedValue(undefined))
    await temporal.awaitInvestigation(long.id)
    expect((await events())[0].workflowExecutionStartedEventAttributes?.continuedExecutionRunId).toBeTruthy()

    const store = await storeWith(long)
    const offline = createActivities({ store, config, publish: async () => {} })
    while ((await advance(offline, long.id)) === 'advanced');
    expect(published).toEqual(await store.diagnoses.history(long.id))
  })

  test('runs reflection as a child for feedback that comes after it has ended', async () => {
    const { home, store, settings, temporal, client, workflow, work, events } = await setUp(resolved)
    await work()
    await temporal.awaitInvestigation(resolved.id)
    writeFileSync(
      join(home, 'config.yaml'),
      `temporal: { address: "${temporalAddress}", taskQueue: ${settings.taskQueue} }`,
    )
    expect(await faultline(home, 'feedback', 'abc', '--confirm')).toMatchObject({ code: 0, stderr: '' })
    await workflow.result()

    const [child] = (await events()).flatMap((event) => event.childWorkflowExecutionCompletedEventAttributes ?? [])
    const described = await client.workflow.getHandle(child.workflowExecution?.workflowId ?? '').describe()
    expect(described).toMatchObject({ type: 'reflection', parentExecution: { workflowId: workflow.workflowId } })
    expect(await store.knowledge.experience(9)).toMatchObject([{ cause: { name: 'cart' } }])
  })

  test('names a namespace that does not exist', async () => {
    const settings = { address: temporalAddress, namespace: 'no-such-place', taskQueue: 'q', workflowIdPrefix: '' }
    await expect(connectTemporal(settings)).rejects.toThrow(/cannot use Temporal.*no-such-place/)
  })
})
