import { z } from 'zod'
import type { CaseFile } from './case-file.js'
import type { Cause, Evidence, Family, Step } from './diagnosis.js'
import { tokensOf, type Usage } from './model.js'
import type { Check, Sop } from './sop.js'

export const FlowTool = z.enum([
  'match_sop',
  'generate_sop',
  'generate_sop_code',
  'run_sop',
  'match_observation',
  'speak',
])
export type FlowTool = z.infer<typeof FlowTool>

/** What has just happened. */
export const Moment = z.enum([
  'start',
  'sop-matched',
  'no-sop-matched',
  'sop-generated',
  'plan-compiled',
  'plan-failed',
  'sop-run',
  'observation-matched',
  'cause-found',
])
export type Moment = z.infer<typeof Moment>

/** The action to suggest after each moment, and why. */
export const RuleSet = z.record(Moment, z.strictObject({ suggest: FlowTool, why: z.string() }))
export type RuleSet = z.infer<typeof RuleSet>

export interface Action {
  tool: FlowTool
  /** The service or node that it is about. */
  suspect: string
  /** A failure family for match_sop and generate_sop, and an SOP's name for the others. */
  subject: string
  reason: string
}

/** What one check came to. A signal that is normal, or is not there, is a finding too. */
export interface Finding {
  /** The number of the SOP's step, from 1. */
  step: number
  query: string
  outcome: 'found' | 'normal' | 'absent' | 'error'
  text: string
  evidence: string[]
}

export type Plan = { step: number; check: Check }[]

/** One SOP on its way through the flow, for one suspect. */
export interface Work {
  suspect: string
  sop: Sop
  /** Higher for a more specific SOP, whose advice comes first. */
  specificity: number
  /** Whether a team added it, as opposed to its being shipped or generated. */
  own: boolean
  /** False if only a model's guess at the family led to it. Its advice is then withheld. */
  borneOut: boolean
  status: 'matched' | 'compiled' | 'failed' | 'run' | 'observed'
  failures: number
  plan: Plan
  planByModel: boolean
  errors: string[]
  findings: Finding[]
  advice: string[]
}

export type Lead = Pick<Cause, 'component' | 'service' | 'family' | 'confidence'>

export interface FlowSuspect extends Lead {
  name: string
  /** The family that the Ob role last named. */
  likely: Family
  /** Whether the rule set follows it up. A model may look at the others too. */
  pursued: boolean
  /** The confirmed incidents that match_observation last found alike, best first. */
  precedents: { family: Family; similarity: number }[]
  settled: boolean
  /** What its family's general SOP advises, for when the steps run out before that has run. */
  generalAdvice: string[]
}

/** The part of a case file that the flow reads. */
export type SopCase = Pick<CaseFile, 'scope' | 'evidence' | 'candidates' | 'calls'>

/** All that the roles share. Each turn is given the whole of it. */
export interface Flow {
  rules: RuleSet
  suspects: FlowSuspect[]
  /** The suspect of the last action. */
  focus: string
  after: Moment
  work: Work[]
  /** A key for each action taken, so that none is taken twice. */
  taken: string[]
  /** What the checks found that the case file lacked. */
  evidence: Evidence[]
  steps: Step[]
  tokenBudget: number
  usage: Usage
  /** Why the model is no longer asked. */
  modelGivenUp?: string
}

export interface FlowStart {
  tokenBudget: number
  /** The causes to follow up, in place of those that the rules would name. */
  leads?: Lead[]
}

/** Each makes at most one call to a model. */
export interface SopActivities {
  /** The whole flow, or the rest of one, with no model. */
  runSopsByRule(sopCase: SopCase, from: FlowStart | Flow): Promise<Flow>
  openSopFlow(sopCase: SopCase, start: FlowStart): Promise<Flow>
  /** The Action role. */
  proposeSopActions(sopCase: SopCase, flow: Flow): Promise<{ flow: Flow; actions: Action[] }>
  /** The Main role. */
  chooseSopAction(sopCase: SopCase, flow: Flow, actions: Action[]): Promise<{ flow: Flow; chosen: number }>
  /** One of the five tools. The Code role works inside generate_sop_code. */
  takeSopAction(sopCase: SopCase, flow: Flow, action: Action): Promise<{ flow: Flow; observation: string }>
  /** The Ob role. */
  nameFailureType(sopCase: SopCase, flow: Flow): Promise<{ flow: Flow; observation: string }>
  /** The Judge role. */
  judgeSopFlow(sopCase: SopCase, flow: Flow): Promise<{ flow: Flow; observation: string }>
}

export const usesModel = (flow: Flow): boolean => !flow.modelGivenUp && tokensOf(flow.usage) < flow.tokenBudget
