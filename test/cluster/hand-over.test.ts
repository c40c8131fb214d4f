// A run that release 0e13abe began is finished by today's worker. The test plays that release's worker by hand.
import { randomUUID } from 'node:crypto'
import { Client, Connection, defaultPayloadConverter } from '@temporalio/client'
import { Worker } from '@temporalio/worker'
import { expect, onTestFinished, test } from 'vitest'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { WORKFLOW_BUNDLE_PATH } from '../../service/temporal/bundle.js'
import { connectTemporal } from '../../service/temporal/client.js'
import { startWorker } from '../../service/temporal/worker.js'
import { config, incident, minute, storeWith } from '../workflows/scenario.js'
import { temporalAddress as address, describeWithTemporal } from './services.js'

const SCHEDULE_ACTIVITY = 1
const resolved = incident({ resolvedAtMs: minute(45) })
const STATE = { incident: resolved, latest: null, unpublished: [], dismissed: [], opinion: null, team: null }

describeWithTemporal('an investigation of the first release', () => {
  test.each([
    ['an activity that is still to run', ['loadInvestigation'], 0],
    ['an activity that has just finished', ['loadInvestigation'], 1],
    ['an analysis under way', ['loadInvestigation', 'gatherEvidence'], 1],
  ])('is finished from %s, and its history replays', async (_, scheduled, finished) => {
    const name = `test-${randomUUID()}`
    const settings = { address, namespace: 'default', taskQueue: name, workflowIdPrefix: `${name}-` }
    const temporal = await connectTemporal(settings)
    onTestFinished(temporal.close)
    const connection = await Connection.connect({ address })
    onTestFinished(() => connection.close())
    const service = connection.workflowService
    const queue = { namespace: 'default', taskQueue: { name } }
    const poll = (call) => connection.withDeadline(Date.now() + 60_000, call)
    await temporal.investigate(resolved)
    for (const [index, activity] of scheduled.entries()) {
      const { taskToken } = await poll(() => service.pollWorkflowTaskQueue(queue))
      const attributes = {
        activityId: `${index + 1}`,
        activityType: { name: activity },
        taskQueue: { name },
        startToCloseTimeout: { seconds: 300 },
      }
      const commands = [{ commandType: SCHEDULE_ACTIVITY, scheduleActivityTaskCommandAttributes: attributes }]
      await service.respondWorkflowTaskCompleted({ ...queue, taskToken, commands })
      if (index >= finished) continue
      const task = await poll(() => service.pollActivityTaskQueue(queue))
      const result = { payloads: [defaultPayloadConverter.toPayload(STATE)] }
      await service.respondActivityTaskCompleted({ ...queue, taskToken: task.taskToken, result })
    }

    const published: Diagnosis[] = []
    const publish = async (diagnosis: Diagnosis) => void published.push(diagnosis)
    onTestFinished(
      (await startWorker({ settings, store: await storeWith(resolved), config, publish, onWarning() {} })).stop,
    )
    const workflow = new Client({ connection }).workflow.getHandle(settings.workflowIdPrefix + resolved.id)
    await workflow.result()
    expect(published.map(({ sequence, causes }) => `${sequence} ${causes[0].component}`)).toEqual(['1 cart', '2 cart'])
    await Worker.runReplayHistory({ workflowBundle: { codePath: WORKFLOW_BUNDLE_PATH } }, await workflow.fetchHistory())
  })
})
