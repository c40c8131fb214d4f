// A worker of a new release replays the investigations that the last one left open. If a change to workflows/ fails
// here, guard it with `patched` from @temporalio/workflow. Never replace a recorded history.
import { readdirSync, readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker'
import { expect, test } from 'vitest'
import { WORKFLOW_BUNDLE_PATH } from '../../service/temporal/bundle.js'

const FOLDER = new URL('histories/', import.meta.url)
const read = (file: string): string => gunzipSync(readFileSync(new URL(file, FOLDER))).toString()

Runtime.install({ logger: new DefaultLogger('ERROR', () => {}), telemetryOptions: { logging: { filter: 'off' } } })

async function replay(recordings: string[]) {
  const options = { workflowBundle: { codePath: WORKFLOW_BUNDLE_PATH } }
  const outcomes: string[] = []
  for await (const { error } of Worker.runReplayHistories(
    options,
    recordings.map((text) => JSON.parse(text)),
  )) {
    outcomes.push(error ? `${error.name}: ${error.message}` : 'replayed')
  }
  return outcomes
}

test("recorded histories replay on today's workflows", async () => {
  const files = readdirSync(FOLDER)
  expect(files).not.toEqual([])
  const outcomes = await replay(files.map(read))
  expect(files.map((file, index) => `${file} ${outcomes[index]}`)).toEqual(files.map((file) => `${file} replayed`))
})

test('a history with another step does not', async () => {
  const altered = read('revised-and-resolved.json.gz').replace('"gatherEvidence"', '"formerStep"')
  expect(await replay([altered])).toEqual([expect.stringMatching(/^DeterminismViolationError/)])
})
