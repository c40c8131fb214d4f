// What the three experts say to each other and to the Reviewer when they reason with a model.
import { z } from 'zod'
import { Scope } from './case-file.js'
import { Evidence, Family, Mistake, Rejection, Step, Verdict } from './diagnosis.js'
import { Agent, Usage } from './model.js'

export const Expert = Agent.extract(['onset', 'diagnoser', 'detective'])
export type Expert = z.infer<typeof Expert>

/** A piece of evidence, as a model read it. Opinions of the first release have no numbers. */
export const Citation = Evidence.pick({ id: true, direction: true }).extend({
  baseline: z.number().optional(),
  observed: z.number().optional(),
})
export type Citation = z.infer<typeof Citation>

/** One expert's answer. The Reviewer checks every field but `reasoning`. */
export const Claim = z.object({
  expert: Expert,
  reasoning: z.string(),
  /** Any entity, or '' if the expert finds no cause. */
  component: z.string(),
  evidence: z.array(Citation),
  /** The Failure Diagnoser's. */
  family: Family.optional(),
  /** The Anomaly Sentinel's, as HH:MM:SS in UTC. */
  startedAt: z.string().optional(),
})
export type Claim = z.infer<typeof Claim>

/** What one expert thinks of another's claim. */
export const Remark = z.object({ from: Expert, to: Expert, agrees: z.boolean(), comment: z.string() })
export type Remark = z.infer<typeof Remark>

export const ToolCall = z.object({ tool: z.string(), arguments: z.record(z.string(), z.unknown()) })
export type ToolCall = z.infer<typeof ToolCall>

/** One call of a tool, and what came of it. Every expert sees them all. */
export const Lookup = z.object({
  call: ToolCall,
  result: z.string(),
  /** The ids of the evidence that it gave. */
  evidence: z.array(z.string()),
  mistake: Mistake.optional(),
  /** The live sources that failed. */
  degraded: z.array(z.string()).optional(),
})
export type Lookup = z.infer<typeof Lookup>

/** What every expert is given, and what their tools add to it. */
export const Brief = Verdict.pick({ causes: true, evidence: true, calls: true, missing: true, harm: true }).extend({
  /** The services and nodes that a person has said were not the cause. */
  dismissed: z.array(z.string()),
  /** From similar incidents that a person confirmed. */
  lessons: z.array(z.string()),
  lookups: z.array(Lookup),
})
export type Brief = z.infer<typeof Brief>

/** "answer" may call tools first. "last" must answer now. */
export interface Turn {
  expert: Expert
  task: 'answer' | 'last' | 'review'
  /** The most that this turn and the expert's later ones may cost together. */
  tokens: number
}

/** What a model said in one turn, bounded but not yet checked. With none of the optional fields, it had too few tokens. */
export interface TurnResult extends Pick<Turn, 'expert' | 'task'> {
  usage: Usage
  calls?: ToolCall[]
  claim?: Claim
  remarks?: Remark[]
  /** Why the reply could not be read. */
  problem?: string
  /** Why no reply could be had. */
  failure?: string
}

/** Where the experts stand after a round. */
export interface Standing {
  /** Those that called tools, or may correct a refused answer. */
  working: Expert[]
  /** Those whose claim the Reviewer upheld. */
  upheld: Expert[]
}

export interface OpenedCase {
  caseId: string
  /** The Root Detective first, since the others go without if tokens are short. */
  experts: Expert[]
  crossReview: boolean
  maxTurns: number
  /** For this pass. */
  tokens: number
  /** The least that is worth giving to one expert. */
  turnTokens: number
}

/** What the model's latest pass over an incident concluded. Each later revision shows it beside newer evidence. */
export const Opinion = z.object({
  schemaVersion: z.literal(1),
  /** How many passes there have been. */
  passes: z.int(),
  /** Of them all. */
  usage: Usage,
  asOf: z.iso.datetime(),
  /** The service or node that the rules blamed then. */
  ruleCause: z.string(),
  dismissed: z.array(z.string()),
  /** Only those that held. */
  claims: z.array(Claim),
  /** What the ids in the claims and the steps stood for. */
  facts: z.array(Evidence),
  steps: z.array(Step),
  rejected: z.array(Rejection),
  /** What went wrong, for the reader of the diagnosis. */
  troubles: z.array(z.string()),
  /** No reply could be had at all, so it is worth asking again later. */
  unanswered: z.boolean(),
  /** The live sources that failed. */
  degraded: z.array(z.string()).optional(),
  /** The model of each expert. */
  models: z.partialRecord(Expert, z.string()).optional(),
  /** Why the model goes before a sure answer of the rules, if it does. */
  trust: z.string().optional(),
})
export type Opinion = z.infer<typeof Opinion>

/** One pass of the experts over an incident, while it lasts. */
export const Case = z.object({
  incidentId: z.string(),
  scope: Scope,
  brief: Brief,
  /** How many rounds of turns it holds. */
  rounds: z.int(),
  /** Each expert's answers that the Reviewer refused since its last upheld one. */
  refusals: z.array(Rejection),
  remarks: z.array(Remark),
  /** The experts that had more to do after the last round. */
  working: z.array(Expert),
  /** The most that a model has written in one turn, its thinking included. */
  longestOutput: z.int(),
  /** As far as it has come. Its facts are the brief's. */
  opinion: Opinion.omit({ facts: true }),
})
export type Case = z.infer<typeof Case>
