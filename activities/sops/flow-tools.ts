import { Family } from '../../schemas/diagnosis.js'
import type { Action, Flow, FlowTool, Work } from '../../schemas/sop-flow.js'
import { similarity, symptomsOf } from '../knowledge/symptoms.js'
import { describeCheck } from '../tools/check.js'
import { listed } from '../tools/tool.js'
import type { Context } from './context.js'
import { focusOf, withFocus, withWork, workInFocus } from './flow-state.js'
import { generateSop } from './generate.js'
import { newMatches, workOn } from './match.js'
import { compileByRule } from './plan.js'
import { describeFinding, runPlan } from './run-plan.js'

const MIN_SIMILARITY = 0.5
const MAX_PRECEDENTS = 3
/** No more SOPs than this fit within the flow's step limit. */
const MAX_MATCHES = 5

export interface Turn {
  flow: Flow
  observation: string
  failedChecks?: number
}
type Tool = (context: Context, flow: Flow, subject: string) => Promise<Turn>

function workNamed(flow: Flow, name: string): Work {
  const work = workInFocus(flow).find(({ sop }) => sop.name === name)
  if (!work) throw new Error(`the SOP ${name} has not been matched`)
  return work
}

const matchSop: Tool = async (context, flow, family) => {
  const known = context.known(flow, flow.focus)
  const found = newMatches(await context.library(), focusOf(flow), Family.parse(family), flow.work, known)
  const next = { ...flow, work: [...flow.work, ...found.slice(0, MAX_MATCHES)] }
  const waiting = workInFocus(next).filter(({ status }) => status === 'matched')
  if (waiting.length === 0) return { flow: { ...next, after: 'no-sop-matched' }, observation: 'No other SOP fits.' }
  const names = waiting.map(({ sop }) => `${sop.name} (${sop.title})`)
  return { flow: { ...next, after: 'sop-matched' }, observation: `Matched ${listed(names)}.` }
}

const generate: Tool = async (context, flow, family) => {
  const sop = generateSop(context.known(flow, flow.focus), Family.parse(family))
  const work = workOn(sop, focusOf(flow), { specificity: -1, own: false, borneOut: true })
  return {
    flow: { ...flow, after: 'sop-generated', work: [...flow.work, work] },
    observation: `Wrote ${sop.name}, of ${sop.steps.length} steps.`,
  }
}

const generateCode: Tool = async (_, flow, name) => {
  const work = workNamed(flow, name)
  const plan = compileByRule(work.sop)
  const checks = plan.map(({ step, check }) => `${step}. ${describeCheck(check, flow.focus)}`).join(' ')
  return {
    flow: { ...withWork(flow, { ...work, status: 'compiled', plan }), after: 'plan-compiled' },
    observation: `Plan: ${checks || 'no step can be checked in telemetry'}.`,
  }
}

const runSop: Tool = async (context, flow, name) => {
  const [work, suspect] = [workNamed(flow, name), focusOf(flow)]
  const { findings, added, advice } = runPlan(work, suspect, await context.telemetry(flow, suspect))
  const next = withWork(flow, { ...work, status: 'run', advice: [...advice, ...work.advice], findings })
  return {
    flow: { ...next, evidence: [...flow.evidence, ...added], after: 'sop-run' },
    observation: findings.map(describeFinding).join(' ') || 'There was nothing to check.',
    failedChecks: findings.filter(({ outcome }) => outcome === 'error').length,
  }
}

const matchObservation: Tool = async (context, flow, name) => {
  const { evidence } = context.known(flow, flow.focus)
  const symptoms = symptomsOf({ causes: [{ ...focusOf(flow), type: '', evidence: [] }], evidence })
  const alike = (await context.experience())
    .map((past) => ({ past, similarity: Math.round(100 * similarity(symptoms, past.symptoms)) / 100 }))
    .filter((match) => match.similarity >= MIN_SIMILARITY)
    .sort((a, b) => b.similarity - a.similarity)
    .slice(0, MAX_PRECEDENTS)
  const precedents = alike.map((match) => ({ family: match.past.cause.family, similarity: match.similarity }))
  const names = alike.map(({ past }) => `${past.incidentId} (${past.cause.family})`)
  const next = withFocus(withWork(flow, { ...workNamed(flow, name), status: 'observed' }), { precedents })
  return {
    flow: { ...next, after: 'observation-matched' },
    observation: names.length > 0 ? `Like the confirmed ${listed(names)}.` : 'No confirmed incident is alike.',
  }
}

const TOOLS: Partial<Record<FlowTool, Tool>> = {
  match_sop: matchSop,
  generate_sop: generate,
  generate_sop_code: generateCode,
  run_sop: runSop,
  match_observation: matchObservation,
}

export function takeAction(context: Context, flow: Flow, { tool, subject }: Action): Promise<Turn> {
  const take = TOOLS[tool]
  if (!take) throw new Error(`${tool} is not a tool`)
  return take(context, flow, subject)
}
