import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { claimOn, factsIn } from '../../bench/model/scripted.js'
import { ask } from '../../offline/ask.js'
import { isoTime } from '../../workflows/diagnosis.js'
import { faultline } from '../cli/faultline.js'
import { minute, temporaryFolder } from '../workflows/scenario.js'
import { blame, cartBurns } from './scenario.js'
import { type Script, scriptedServer } from './scripted-server.js'

async function setUp(script: Script) {
  const { baseUrl, calls } = await scriptedServer(script)
  const home = temporaryFolder()
  const rows = cartBurns().map((row) => [isoTime(row.timeUs / 1000), row.resource.service, row.name, row.value])
  writeFileSync(join(home, 'm.csv'), `time,service,metric,value\n${rows.join('\n')}\n`)
  writeFileSync(join(home, 'config.yaml'), `model: { name: scripted, baseUrl: "${baseUrl}" }`)
  const range = ['--from', isoTime(minute(29)), '--to', isoTime(minute(35))]
  return { home, calls, diagnose: (...flags: string[]) => faultline(home, 'diagnose', 'm.csv', ...range, ...flags) }
}

test('--show-prompts sends nothing and shows what is sent; the terminal shows rejections, cost and next steps', async () => {
  const { calls, diagnose } = await setUp((call) => blame(call, 'cart', { component: 'redis' }))
  const shown = (await diagnose('--show-prompts', '--json')).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  expect(calls).toEqual([])
  expect(shown.filter(({ agent }) => agent === 'detective').map(({ messages }) => messages[1].content)).toEqual([
    expect.stringContaining('The procedures suggest'),
    expect.stringContaining('Called run_sop {"service":"payment"}'),
    expect.stringMatching(/diagnoser says "cart.*<what the model wrote>.*Review each/s),
  ])
  const { stdout } = await diagnose()
  const first = ({ agent }) => agent === 'onset'
  expect(shown.find(first).messages).toEqual(calls.find(first).body.messages)
  expect(stdout).toMatch(
    /^cart: cpu.*Rejected +detective said redis.*change in redis.*Next +\w.*reasoned by rule · [\d,]+ tokens/s,
  )
})

test('diagnose, run again after --wrong, leaves that answer out, and only that one however often it is run', async () => {
  const { home, diagnose } = await setUp((call) => blame(call, 'cart'))
  const answer = async () => JSON.parse((await diagnose('--json', '--store', 'kept.db')).stdout)
  const { stdout } = await faultline(home, 'feedback', (await answer()).incidentId, '--wrong', '--store', 'kept.db')
  expect(stdout).toMatch(/Run the same "faultline diagnose" again.* without cart/)
  const again = { dismissed: ['cart'], causes: [{ component: 'payment' }] }
  expect([await answer(), await answer()]).toMatchObject([again, again])
})

test('ask answers about a range that diagnose explained, from its files', async () => {
  const { home, diagnose } = await setUp(({ user }) => {
    const [fact] = factsIn(user).filter(({ entity }) => entity === 'catalog')
    if (fact) return { reply: { answer: 'It was fine.', evidence: claimOn(fact).evidence } }
    return user.includes('engineer')
      ? { reply: [{ tool: 'get_series', arguments: { service: 'catalog' } }] }
      : { status: 401 }
  })
  const { incidentId } = JSON.parse((await diagnose('--json', '--store', 'kept.db')).stdout)
  const { stdout } = await faultline(
    home,
    'ask',
    incidentId,
    'and the catalog?',
    '--store',
    'kept.db',
    '--telemetry',
    'm.csv',
  )
  expect(stdout).toMatch(
    /Answer +In the model's words.*"It was fine."\n +Evidence +e\d+ catalog.*usually.*\n +Looked up +get_series.*\n +Model +scripted/,
  )
})

test('the model reads only a question that the rules cannot, without its secrets, and code owns the zone', async () => {
  const reply = { from: '2024-03-01 12:00', to: '2024-03-01 13:00', zone: 'Asia/Tokyo', failures: 2 }
  const { calls, config } = await scriptedServer(({ user }) => ({
    reply: user.includes('lunch') ? reply : { ...reply, from: '' },
  }))
  const recording = { fromMs: minute(-600), toMs: minute(600) }
  await ask('what broke between 10:00 and 10:30?', config())
  expect(calls).toEqual([])

  vi.stubEnv('TZ', 'Asia/Tokyo')
  vi.useFakeTimers({ toFake: ['Date'], now: minute(300) })
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs())
  const inUtc = await ask('what broke over lunch? password=hunter2hunter2', config())
  expect(inUtc(recording)).toMatchObject([{ fromMs: minute(120), toMs: minute(180), failures: 2 }])
  expect(calls[0].user).toContain('2024-03-01 15:00')
  expect(calls[0].user).not.toContain('hunter2')
  expect((await ask('what broke over lunch in Asia/Tokyo?', config()))(recording)).toMatchObject([
    { fromMs: minute(-420) },
  ])
  await expect(ask('what broke?', config())).rejects.toThrow(/found no time range.*the model could not help/)
})
