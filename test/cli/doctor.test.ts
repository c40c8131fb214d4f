import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scriptedServer } from '../model/scripted-server.js'
import { temporaryFolder } from '../workflows/scenario.js'
import { faultline } from './faultline.js'

test('doctor goes on past each failure, asks each model once, and creates nothing', async () => {
  const server = await scriptedServer(({ body }) =>
    body.model === 'good' ? { reply: [{ tool: 'list_changes', arguments: {} }] } : { status: 401 },
  )
  const home = temporaryFolder()
  const settings = {
    model: { name: 'good', baseUrl: server.baseUrl, agents: { onset: 'bad', judge: 'old' } },
    sinks: [{ type: 'slack', name: 'team', url: { env: 'FAULTLINE_TEST_UNSET' } }],
  }
  writeFileSync(join(home, 'config.yaml'), JSON.stringify(settings))
  const { code, stdout } = await faultline(home, 'doctor')
  expect(code).toBe(1)
  expect(stdout.split('\n').filter((line) => /^\S/.test(line))).toEqual(
    [
      /^ok +config .*config\.yaml/,
      /^FAIL +kafka .*set kafka\.brokers/,
      /^FAIL +temporal .*set temporal\.address/,
      /^ok +store .*will create/,
      /^warn +model +model.agents.judge: unused/,
      /^ok +model +good calls a tool in a trial turn/,
      /^warn +model +bad: .*401/,
      /^FAIL +sinks .*FAULTLINE_TEST_UNSET/,
    ].map((line) => expect.stringMatching(line)),
  )
  expect(server.calls).toHaveLength(2)
  expect(readdirSync(home)).toEqual(['config.yaml'])
})

test('run refuses an unknown role before it starts anything', async () => {
  expect(await faultline(temporaryFolder(), 'run', '--roles', 'worker,sentry')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('there is no role "sentry"'),
  })
})
