import { z } from 'zod'
import { Cause, Evidence, RuledOut, Step, Verdict } from './diagnosis.js'
import { Lesson } from './experience.js'

/** The stretch of event time that one revision explains. */
export const Scope = z.object({
  environment: z.string(),
  fromMs: z.int(),
  /** The revision's `asOf`. */
  toMs: z.int(),
  /** For an incident: its first suspect. Trouble that is not connected to that, or began much later, is left out. */
  focus: z.object({ entity: z.string(), detectedAtMs: z.int() }).optional(),
  /** For an alert: the only entities to look among. */
  within: z.array(z.string()).optional(),
  /** Absent for a range that `diagnose` explains. */
  incidentId: z.string().optional(),
})
export type Scope = z.infer<typeof Scope>

/** A component with signs of trouble, as code scored it. */
export const Candidate = z.object({
  component: z.string(),
  service: z.string().optional(),
  /** How strongly the evidence points at it as a cause, after what its dependencies explain is taken away. */
  score: z.number(),
  /** The evidence against it, most telling first. */
  evidence: z.array(z.string()),
  /** The candidate whose trouble accounts for this one's. */
  explainedBy: z.string().optional(),
  namespace: z.string().optional(),
  /** The failure that each piece of its evidence shows, and how well that names what went wrong. */
  failures: z
    .array(
      Cause.pick({ family: true, type: true, reason: true, evidence: true }).extend({
        weight: z.number(),
        advice: z.array(z.string()),
      }),
    )
    .optional(),
  /** The candidates that are other faults, and not rival explanations of this one's. */
  separateFrom: z.array(z.string()).optional(),
  /** Set if users are harmed, and nothing connects it to that. */
  isUnconnected: z.boolean().optional(),
  /** The confidence of the cluster's audit, for a fault that its objects show. */
  stated: z.number().optional(),
})
export type Candidate = z.infer<typeof Candidate>

/** All that the agents see of an incident: bounded, redacted, and the same for each of them. */
export const CaseFile = z.object({
  scope: Scope,
  evidence: z.array(Evidence),
  /** Best first. */
  candidates: z.array(Candidate),
  /** The evidence of what users saw, worst first. */
  impact: z.array(z.string()),
  /** From confirmed incidents, for the leading candidates. Absent if none applies. */
  lessons: z.array(Lesson).optional(),
  ...Verdict.pick({
    calls: true,
    changes: true,
    missing: true,
    degraded: true,
    severity: true,
    steps: true,
    harm: true,
    teams: true,
  }).shape,
})
export type CaseFile = z.infer<typeof CaseFile>

/** When each candidate's trouble began. */
export const OnsetFinding = z.object({
  onsets: z.array(z.object({ component: z.string(), startedAt: z.iso.datetime(), evidence: z.array(z.string()) })),
  steps: z.array(Step),
})
export type OnsetFinding = z.infer<typeof OnsetFinding>

/** What kind of failure each candidate shows. */
export const TypeFinding = z.object({
  types: z.array(Cause.pick({ component: true, family: true, type: true, reason: true, evidence: true })),
  steps: z.array(Step),
})
export type TypeFinding = z.infer<typeof TypeFinding>

/** Which candidates are causes, best first, and which are not. */
export const RootFinding = z.object({
  roots: z.array(Cause.omit({ family: true, type: true })),
  ruledOut: z.array(RuledOut),
  steps: z.array(Step),
})
export type RootFinding = z.infer<typeof RootFinding>

export interface Findings {
  onset: OnsetFinding
  type: TypeFinding
  root: RootFinding
}
