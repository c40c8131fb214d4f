import { describe, expect, it } from 'vitest'
import { tokensOf } from '../../schemas/model.js'
import { type Call, type Script, type Scripted, scriptedServer } from '../model/scripted-server.js'
import { actionsOf, addSop, incidentOf } from './cases.js'

const dataOf = (call: Call) => JSON.parse(call.user.slice(0, call.user.lastIndexOf('\n')))
const check = (fields: object) => ({
  step: 1,
  tool: 'signals',
  of: 'self',
  roles: ['cpu'],
  direction: 'up',
  matching: '',
  to: '',
  ...fields,
})
const propose = (tool: string, subject: string): Scripted => ({
  reply: { actions: [{ tool, suspect: 'stock', subject, reason: '' }] },
})

/** CPU trouble in "stock", with a model for only the roles that have a script. */
async function scripted(roles: Record<string, Script>) {
  const server = await scriptedServer((call, earlier) => roles[call.agent]?.(call, earlier) ?? { status: 400 })
  const config = server.config({
    name: undefined,
    agents: Object.fromEntries(Object.keys(roles).map((role) => [role, 'scripted'])),
  })
  const { store, run } = await incidentOf(['cpu', 'stock'])
  return { store, calls: server.calls, byRule: () => run(), run: (tokenBudget = 1e6) => run(config, { tokenBudget }) }
}

async function compiling(...plans: object[]) {
  const flow = await scripted({
    code: (_, earlier) => ({ reply: { checks: [check(plans[earlier.length] ?? plans[0] ?? {})] } }),
  })
  await addSop(flow.store, { name: 'ours', title: 'Ours', components: ['stock'], steps: [{ ask: 'Is the CPU high?' }] })
  const { steps } = await flow.run()
  return { calls: flow.calls, runs: steps.filter(({ action }) => action === 'run_sop ours for stock') }
}

describe('code generation error', () => {
  it('refuses an invalid plan before it runs, and returns the exact error', async () => {
    const { calls, runs } = await compiling({ roles: ['cpu', 'process.exit()'] }, {})
    expect(dataOf(calls[1] as Call).yourLastTry.errors).toEqual([
      expect.stringContaining('unknown role "process.exit()"'),
    ])
    expect(runs.map(({ observation }) => observation)).toEqual([
      expect.stringContaining('signals(stock, cpu, up) → found'),
    ])
  })

  it('compiles by rule after two bad plans', async () => {
    const { calls, runs } = await compiling({ tool: 'pods' })
    expect(calls).toHaveLength(2)
    expect(runs[0]?.observation).toContain('signals(stock, cpu|cpu-throttling, up) → found')
  })
})

describe('instruction-code mismatch', () => {
  it('refuses a plan that checks something that the step does not ask', async () => {
    const { calls, runs } = await compiling({ roles: ['memory'] }, {})
    expect(dataOf(calls[1] as Call).yourLastTry).toMatchObject({
      plan: [{ step: 1, check: { roles: ['memory'] } }],
      errors: ['step 1 asks about cpu or cpu-throttling, and no check does'],
    })
    expect(runs).toHaveLength(1)
  })

  it('returns the plan, the raw results and the errors of a failed run', async () => {
    const { calls, runs } = await compiling({ tool: 'calls', to: 'invented' }, {})
    expect(dataOf(calls[1] as Call).yourLastTry).toMatchObject({
      plan: [{ check: { to: 'invented' } }],
      errors: ['step 1: nothing calls "invented"; stock calls nothing'],
      results: [expect.stringContaining('calls(stock, to invented, cpu, up) → error')],
    })
    expect(runs[1]?.observation).toContain('→ found')
  })

  it('shows the Action role all that a run gave', async () => {
    const { calls, run } = await scripted({ action: () => ({ reply: { actions: [] } }) })
    const ran = (await run()).steps.find(({ flow }) => flow?.tool === 'run_sop')
    expect(calls.map((call) => dataOf(call).lastResult)).toContain(ran?.observation ?? 'no run')
  })
})

describe('meaningless repetition', () => {
  it('refuses an action that was taken already', async () => {
    const { run, byRule } = await scripted({
      action: () => propose('run_sop', 'cpu'),
      main: () => ({ reply: { number: 2 } }),
    })
    const result = await run()
    expect(actionsOf(result)).toEqual(actionsOf(await byRule()))
    expect(result.steps[3]?.observation).toContain('Refused run_sop cpu for stock: it repeats an earlier action.')
  })
})

describe('step exhaustion', () => {
  it('ends at 20 steps with the best answer so far', async () => {
    const families = ['memory', 'disk', 'network', 'availability', 'code', 'traffic', 'configuration', 'unknown']
    const detours = ['match_sop', 'generate_sop', 'generate_sop_code'].flatMap((tool) =>
      families.map((family) => propose(tool, family)),
    )
    const { run } = await scripted({
      action: (call) => detours[dataOf(call).done.length] as Scripted,
      main: (call) => ({ reply: dataOf(call).actions ? { number: 2 } : { questions: ['Delete the database now?'] } }),
    })
    const { steps, nextSteps } = await run()
    expect(steps).toHaveLength(20)
    expect(steps.at(-1)?.observation).toBe('The best answer so far is stock (cpu). All 20 steps are used.')
    expect(nextSteps[0]).toBe('To buy time, give stock more CPU or more replicas.')
    expect(nextSteps.join()).not.toContain('database')
  })
})

describe('the Ob and Judge roles', () => {
  it("runs the SOP of the family that Ob names, but withholds that SOP's advice", async () => {
    const { run, byRule } = await scripted({ ob: () => ({ reply: { family: 'disk' } }) })
    const result = await run()
    expect(actionsOf(result)).toContain('run_sop disk for stock')
    expect(result.nextSteps).toEqual((await byRule()).nextSteps)
  })

  it('takes the word of a Judge only if it cites what a check found', async () => {
    const honest = await scripted({
      judge: (call) => ({ reply: { found: true, evidence: /\[(e\d+)/.exec(call.user)?.[1] } }),
    })
    expect((await honest.run()).steps[3]?.observation).toMatch(/Judge: found \[e\d+\]/)
    const lying = await scripted({ judge: () => ({ reply: { found: true, evidence: 'e99' } }) })
    expect((await lying.run()).steps[3]?.observation).toContain('the model cited nothing that a check found')
  })

  it('ends although the Judge is never satisfied', async () => {
    const { run } = await scripted({ judge: () => ({ reply: { found: false, evidence: '' } }) })
    const { steps } = await run()
    expect(steps.length).toBeLessThan(20)
    expect(steps.at(-1)?.observation).toBe('The best answer so far is stock (cpu).')
  })
})

describe('without a working model', () => {
  it.each<[string, Scripted, string]>([
    ['an error', { status: 500 }, '500'],
    ['nonsense', { text: 'Sure! Let me think.' }, 'as the action role, the reply is not JSON'],
  ])('goes on by rule after %s, and says why', async (_, answer, why) => {
    const { run, byRule, calls } = await scripted({ action: () => answer })
    const [result, expected] = [await run(), await byRule()]
    expect([actionsOf(result), result.nextSteps]).toEqual([actionsOf(expected), expected.nextSteps])
    expect(result.steps.at(-1)?.observation).toContain(why)
    expect(calls).toHaveLength(1)
  })

  it('never spends more than its budget', async () => {
    const { run, calls } = await scripted({ action: () => ({ reply: { actions: [] } }) })
    const { usage, steps } = await run(1000)
    expect(calls.length).toBeGreaterThan(0)
    expect(tokensOf(usage)).toBeLessThanOrEqual(1000)
    expect(steps.at(-1)?.observation).toContain("the flow's 1000 tokens are spent")
  })
})
