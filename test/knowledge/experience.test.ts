import { expect, test } from 'vitest'
import { entriesOf } from '../../activities/knowledge/entries.js'
import { firstBlamed, isoTime } from '../../workflows/diagnosis.js'
import { scriptedServer } from '../model/scripted-server.js'
import { minute } from '../workflows/scenario.js'
import { caseOf, installation } from './installation.js'

const noisy = (loud: string, quiet: string) => caseOf([loud, 0.6, { cpu: {} }], [quiet, 0.4, { 'error-log': {} }])
const cited = ({ precedents }: { precedents: { incidentId: string }[] }) => precedents.map((past) => past.incidentId)

test('a correction is not repeated on the same symptoms, and carries to other services', async () => {
  const { teach, diagnose } = await installation()
  expect(firstBlamed(await teach(noisy('batch', 'cart'), 'cart'))).toBe('batch')
  for (const [loud, quiet] of [
    ['batch', 'cart'],
    ['cron', 'payment'],
  ] as const) {
    const later = await diagnose(noisy(loud, quiet))
    expect([firstBlamed(later), cited(later)]).toEqual([quiet, ['i1']])
    expect(later.steps.find(({ agent }) => agent === 'memory')?.observation).toContain('the cause of i1')
  }
})

test('other symptoms are diagnosed as if nothing had been learned, however often a service has failed', async () => {
  const other = caseOf(['batch', 0.5, { oom: {} }], ['cart', 0.45, { latency: {} }])
  const { teach, diagnose } = await installation()
  const before = await diagnose(other)
  for (let count = 0; count < 3; count++) await teach(noisy('batch', 'cart'), 'cart')
  expect(await diagnose(other)).toMatchObject({ causes: before.causes, precedents: [] })
})

test('a cause with no sign of its own is named when the incident repeats, but not as sure', async () => {
  const { teach, diagnose } = await installation()
  await teach(noisy('batch', 'cart'), 'db', 'disk')
  const later = await diagnose(noisy('batch', 'cart'))
  expect(later).toMatchObject({ status: 'inconclusive', causes: [{ component: 'db', family: 'disk' }, {}, {}] })
  expect(later.evidence.find(({ id }) => id === later.causes[0]?.evidence[0])?.text).toContain('caused incident i1')
  expect(firstBlamed(await diagnose(noisy('cron', 'payment')))).toBe('cron')
})

test('the newer wins a conflict, those that agree merge, and forgetting undoes either', async () => {
  const { teach, diagnose, store } = await installation()
  const same = noisy('batch', 'cart')
  await teach(same, 'cart', 'code', { note: 'Roll back.' })
  await teach(same, 'cart', 'code', { note: 'Flush the cache.' })
  expect((await diagnose(same)).precedents[0]?.lesson).toMatch(/Note: Flush the cache\. Note: Roll back\.$/)
  await teach(same, 'batch', 'cpu')
  const later = await diagnose(same)
  expect([firstBlamed(later), cited(later)]).toEqual(['batch', ['i4']])
  await store.knowledge.forget(['i4'])
  expect(firstBlamed(await diagnose(same))).toBe('cart')
})

test('where the evidence has mostly been right, a correction of a sure answer waits for a second that agrees', async () => {
  const { teach, diagnose } = await installation()
  for (const name of ['search', 'mail', 'auth']) await teach(caseOf([name, 0.9, { oom: {} }]), name)
  const clear = (strength: number) => caseOf(['batch', 0.9, { cpu: { strength } }], ['cart', 0.2, { 'error-log': {} }])
  await teach(clear(0.9), 'cart')
  const doubting = await diagnose(clear(0.8))
  expect([firstBlamed(doubting), cited(doubting)]).toEqual(['batch', ['i4']])
  expect(doubting.steps.map(({ action }) => action)).toContain('hold back a lone correction')
  expect(firstBlamed(await diagnose(clear(0.9)))).toBe('cart')
  await teach(clear(0.8), 'cart')
  expect(firstBlamed(await diagnose(clear(0.85)))).toBe('cart')
})

test('an entry that misleads loses weight, and regains it by being right', async () => {
  const { teach, store } = await installation()
  const weight = async () =>
    entriesOf('detective', await store.knowledge.experience()).find(({ answer }) => answer === 'cart')?.weight
  await teach(noisy('batch', 'cart'), 'cart')
  expect(await weight()).toBe(1)
  expect(firstBlamed(await teach(noisy('cron', 'payment'), 'cron'))).toBe('payment')
  expect(await weight()).toBe(0.5)
  await teach(noisy('batch', 'cart'), 'cart')
  expect(await weight()).toBeCloseTo(2 / 3)
})

test('the same signs count for less at another place in the call graph', async () => {
  const slow = (caller: string, callee: string) => ({
    ...caseOf([caller, 0.5, { latency: {} }], [callee, 0.45, { latency: {} }]),
    calls: [{ caller, callee }],
  })
  const { teach, diagnose } = await installation()
  await teach(slow('front', 'cart'), 'cart')
  expect(firstBlamed(await diagnose(slow('gateway', 'search')))).toBe('search')
})

test('a corrected family and a corrected onset carry to another service', async () => {
  const leak = (name: string) => caseOf([name, 0.7, { cpu: {}, memory: { strength: 0.2, since: isoTime(minute(25)) } }])
  const { teach, diagnose } = await installation()
  const first = await teach(leak('cart'), 'cart', 'memory', { startedAtMs: minute(25) })
  expect(first).toMatchObject({ startedAt: isoTime(minute(30)), causes: [{ family: 'cpu' }] })
  const later = await diagnose(leak('payment'))
  expect(later).toMatchObject({ startedAt: isoTime(minute(25)), causes: [{ family: 'memory' }] })
  expect(cited(later)).toEqual(['i1'])
})

test.each([
  [{ reply: { advice: 'Trust the error log over a busy CPU.' } }, 'Trust the error log over a busy CPU.'],
  [{ reply: { advice: 'It is always DNS.' } }, undefined],
  [{ text: 'nonsense' }, undefined],
  [{ status: 401 }, undefined],
])('a model may word the lesson, but cannot lose it: %j', async (answer, advice) => {
  const server = await scriptedServer(() => answer)
  const { teach, store } = await installation({ settings: server.config() })
  await teach(noisy('batch', 'cart'), 'cart')
  expect((await store.knowledge.experience()).map((past) => [past.cause.name, past.advice])).toEqual([['cart', advice]])
  expect(server.calls.map(({ user }) => /cart|batch/.test(user))).toEqual([false])
})
