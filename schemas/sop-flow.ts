import { z } from 'zod'
import type { CaseFile } from './case-file.js'
import type { Cause, Evidence, Family, Step } from './diagnosis.js'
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
  /** False if only a precedent's family led to it. Its advice is then withheld. */
  borneOut: boolean
  status: 'matched' | 'compiled' | 'run' | 'observed'
  plan: Plan
  findings: Finding[]
  advice: string[]
}

export type Lead = Pick<Cause, 'component' | 'service' | 'family' | 'confidence'>

export interface FlowSuspect extends Lead {
  name: string
  /** The family that the Ob role last named. */
  likely: Family
  /** Whether the rule set follows it up. */
  pursued: boolean
  /** The confirmed incidents that match_observation last found alike, best first. */
  precedents: { family: Family; similarity: number }[]
  settled: boolean
  /** What its family's general SOP advises, for when the steps run out before that has run. */
  generalAdvice: string[]
}

/** The part of a case file that the flow reads. */
export type SopCase = Pick<CaseFile, 'scope' | 'evidence' | 'candidates' | 'calls'>

/** The state of one run of the flow. */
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
}
