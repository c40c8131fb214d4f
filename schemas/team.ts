// What the three experts say to each other and to the Reviewer when they reason with a model.
import { z } from 'zod'
import type { CaseFile, Findings } from './case-file.js'
import { Evidence, Family, Rejection, Step } from './diagnosis.js'
import { Agent, Usage } from './model.js'

export const Expert = Agent.extract(['onset', 'diagnoser', 'detective'])
export type Expert = z.infer<typeof Expert>

/** Who reasons with a model, and within what. */
export interface Team {
  experts: Expert[]
  /** Whether any role of the SOP flow does. */
  sopRoles: boolean
  crossReview: boolean
  tokensPerIncident: number
}

/** One expert's answer. Nothing in it is believed until the Reviewer has checked it. */
export const Claim = z.object({
  expert: Expert,
  reasoning: z.string(),
  component: z.string(),
  evidence: z.array(Evidence.pick({ id: true, direction: true })),
  /** The Failure Diagnoser's. */
  family: Family.optional(),
  /** The Anomaly Sentinel's, as HH:MM:SS in UTC. */
  startedAt: z.string().optional(),
})
export type Claim = z.infer<typeof Claim>

/** What one expert thinks of another's claim. */
export interface Remark {
  from: Expert
  to: Expert
  agrees: boolean
  comment: string
}

/** What every expert is given. */
export interface Brief {
  caseFile: CaseFile
  /** What the rules made of it. */
  findings: Findings
  /** The services and nodes that a person has said were not the cause. */
  dismissed: string[]
  /** From similar incidents that a person confirmed. */
  lessons: string[]
}

export type Task =
  | { kind: 'answer' }
  | { kind: 'review'; claims: Claim[] }
  | { kind: 'refine'; claim?: Claim; remarks: Remark[] }
  | { kind: 'correct'; claim?: Claim; error: string }

export interface Turn {
  expert: Expert
  task: Task
  /** The most that the prompt and the reply may cost together. */
  tokens: number
}

/** What came of a turn, once the Reviewer has checked it. */
export interface Contribution {
  claim?: Claim
  /** Why the claim does not hold, or why the reply has none. */
  error?: string
  /** Only those that hold. */
  remarks: Remark[]
  rejected: Rejection[]
  steps: Step[]
  usage: Usage
}

/** What the model's latest pass over an incident concluded. Each later revision checks it against newer evidence. */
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
})
export type Opinion = z.infer<typeof Opinion>
