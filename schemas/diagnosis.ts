import { z } from 'zod'
import { RULES, Usage } from './model.js'

const time = z.iso.datetime()

export const Family = z.enum([
  'unknown',
  'cpu',
  'memory',
  'disk',
  'network',
  'availability',
  'code',
  'traffic',
  'configuration',
])
export type Family = z.infer<typeof Family>

export const Modality = z.enum(['metric', 'log', 'trace', 'event'])
export type Modality = z.infer<typeof Modality>

/** One measured fact. Code writes every field, and claims cite it by id. */
export const Evidence = z.object({
  id: z.string(),
  modality: Modality,
  /** The pod, service or node that it was measured on. */
  component: z.string(),
  service: z.string().optional(),
  namespace: z.string().optional(),
  text: z.string(),
  /** What was measured: a metric's name, an operation, a call or a log template. Enough to look it up again. */
  signal: z.string(),
  /** The signal's key in the series store. */
  key: z.string().optional(),
  /** For a signal of the calls from one service to another. */
  call: z.object({ caller: z.string(), callee: z.string() }).optional(),
  /** What it is a sign of, free of any name: "cpu", "wire-time", "error-log" and the like. */
  role: z.string(),
  direction: z.enum(['up', 'down']),
  /** How it moved, in words: "level shift up", "single spike" and the like. */
  shape: z.string(),
  since: time,
  baseline: z.number(),
  observed: z.number(),
  unit: z.string(),
  /** From 0, barely material, to 1. */
  strength: z.number(),
  /** Readings from before the onset up to `asOf`, for a chart. Only the evidence that a cause cites has them. */
  points: z.array(z.object({ atMs: z.int(), value: z.number() })),
  /** A redacted line that matches the template. */
  sample: z.string().optional(),
  traceId: z.string().optional(),
  /** The check of an SOP, or the call of a tool, that found it. Absent for what the scan of every signal found. */
  query: z.string().optional(),
})
export type Evidence = z.infer<typeof Evidence>

export const Cause = z.object({
  component: z.string(),
  /** Absent for a node or host. */
  service: z.string().optional(),
  namespace: z.string().optional(),
  family: Family,
  type: z.string(),
  /** A stable code for the specific failure, where one is known. */
  reason: z.string().optional(),
  confidence: z.number().min(0).max(1),
  evidence: z.array(z.string()),
})
export type Cause = z.infer<typeof Cause>

/** A cause that a model named. The Reviewer has checked it against its evidence, all but the explanation. */
export const Hypothesis = Cause.omit({ confidence: true }).extend({
  /** "leads": it is the first cause, in place of the rules'. "differs": it is a second opinion, and theirs stays first. */
  standing: z.enum(['differs', 'agrees', 'leads']),
  model: z.string(),
  /** In the model's own words. */
  explanation: z.string(),
  startedAt: time,
  /** The model saw no telemetry later than this. */
  asOf: time,
  /** The service or node that the rules put first, or '' for none, and whether they were sure. */
  rules: z.object({ cause: z.string(), sure: z.boolean() }),
})
export type Hypothesis = z.infer<typeof Hypothesis>

/** From this confidence on, a cause is stated as a finding and not as a guess. */
export const SURE = 0.6

/** The service or node that a cause blames. */
export function blamed(cause: Pick<Cause, 'component' | 'service'>): string {
  return cause.service ?? cause.component
}

/** A kind of mistake that code refuses in an agent's claim or action. */
export const Mistake = z.enum(['unsupported', 'misattributed', 'wrongTime', 'invalidCall', 'repetition', 'stepLimit'])
export type Mistake = z.infer<typeof Mistake>

export const Step = z.object({
  agent: z.string(),
  action: z.string(),
  observation: z.string(),
  /** For a step of the SOP flow: what had just happened, and the action taken. */
  flow: z.object({ after: z.string(), tool: z.string(), suspect: z.string(), subject: z.string() }).optional(),
  /** For a step that followed experience: the candidate, and the incident that taught the lesson. */
  lesson: z.object({ component: z.string(), incidentId: z.string() }).optional(),
  /** For a step that examined every signal of one modality: how many there were. */
  scan: z.object({ modality: Modality, signals: z.int() }).optional(),
  /** For an observation in a model's own words: the time of the evidence that the model was shown. */
  modelAsOf: time.optional(),
  /** For a step that ran an SOP: how many of its checks could not be run. Absent if all could. */
  failedChecks: z.int().optional(),
  /** The mistakes that were refused at this step. */
  caught: z.array(Mistake).optional(),
})
export type Step = z.infer<typeof Step>

export const ChainLink = z.object({
  stage: z.enum(['propagation', 'cause', 'impact']),
  component: z.string(),
  text: z.string(),
  evidence: z.array(z.string()),
})
export type ChainLink = z.infer<typeof ChainLink>

export const RuledOut = z.object({ component: z.string(), reason: z.string(), evidence: z.array(z.string()) })
export type RuledOut = z.infer<typeof RuledOut>

/** Something that a model said and the Reviewer refused. */
export const Rejection = z.object({ agent: z.string(), claim: z.string(), reason: z.string() })
export type Rejection = z.infer<typeof Rejection>

export const Severity = z.enum(['minor', 'major', 'critical'])
export type Severity = z.infer<typeof Severity>

/** A confirmed past incident that resembles this one. */
export const Precedent = z.object({ incidentId: z.string(), similarity: z.number(), lesson: z.string() })
export type Precedent = z.infer<typeof Precedent>

/** What the search for precedents found. */
export interface Recollection {
  precedents: Precedent[]
  steps: Step[]
  degraded?: string[]
}

/** What the agents conclude from the telemetry up to one moment. */
export const Verdict = z.object({
  status: z.enum(['inconclusive', 'diagnosed']),
  startedAt: time,
  summary: z.string(),
  /** One short sentence on what users met. Pages are titled with it. */
  harm: z.string().optional(),
  severity: Severity,
  /** The owners of the blamed and the harmed services. */
  teams: z.array(z.string()).optional(),
  /** "rules", or the name of the model that reasoned. */
  reasoner: z.string(),
  /** Best first, up to five. */
  causes: z.array(Cause),
  /** The Root Detective's first. Absent unless a model has named a cause that its evidence bears out. */
  hypotheses: z.array(Hypothesis).optional(),
  evidence: z.array(Evidence),
  chain: z.array(ChainLink),
  ruledOut: z.array(RuledOut),
  /** The calls between the components that the diagnosis mentions, and their neighbours. */
  calls: z.array(z.object({ caller: z.string(), callee: z.string() })),
  /** Deploys, restarts and other changes shortly before the onset. */
  changes: z.array(z.string()),
  /** Data that would have helped and was not there. */
  missing: z.array(z.string()),
  /** Late data or a limit that may make this differ from a replay of the same telemetry. */
  degraded: z.array(z.string()),
  steps: z.array(Step),
  /** What to do now, from the SOPs that matched, the most specific first. */
  nextSteps: z.array(z.string()).optional(),
})
export type Verdict = z.infer<typeof Verdict>

/** The service or node that the rules put first, whatever a model said, or '' for none. */
export function ruleCauseOf({ hypotheses: [hypothesis] = [], causes: [first] }: Verdict): string {
  return hypothesis?.rules.cause ?? (first ? blamed(first) : '')
}

/** The verdict when there was nothing to reason about, with the reason as its summary. */
export function emptyVerdict(startedAtMs: number, summary: string): Verdict {
  return {
    status: 'inconclusive',
    startedAt: new Date(startedAtMs).toISOString(),
    summary,
    severity: 'minor',
    reasoner: RULES,
    causes: [],
    evidence: [],
    chain: [],
    ruledOut: [],
    calls: [],
    changes: [],
    missing: [],
    degraded: [],
    steps: [],
  }
}

/** A person has overruled Faultline. The diagnosis then states their answer. */
const Correction = z.object({
  givenAt: time,
  by: z.string().optional(),
  note: z.string().optional(),
  /** Faultline's own answer. */
  original: Verdict.pick({
    status: true,
    startedAt: true,
    summary: true,
    causes: true,
    chain: true,
    ruledOut: true,
    nextSteps: true,
  }),
})

export const Diagnosis = z.object({
  schemaVersion: z.literal(1),
  /** "blind": the environment's telemetry has stopped, and there are no causes. Absent means "fault". */
  kind: z.enum(['fault', 'blind']).optional(),
  incidentId: z.string(),
  queryId: z.string().optional(),
  environment: z.string(),
  /** Counts up from 1 with each diagnosis published for the incident; a consumer keeps the highest. */
  sequence: z.int(),
  /** No telemetry later than this was read. */
  asOf: time,
  detectedAt: time.optional(),
  resolvedAt: time.optional(),
  ...Verdict.shape,
  /** Oldest first: the service or node that each one blamed, or '' for none. */
  revisions: z.array(z.object({ asOf: time, cause: z.string() })),
  precedents: z.array(Precedent),
  /** The services and nodes that a person has said were not the cause, oldest first. */
  dismissed: z.array(z.string()).optional(),
  /** How often a model has gone over the incident. This and the next two are absent until one has. */
  modelPasses: z.int().optional(),
  /** Of all those passes. */
  usage: Usage.optional(),
  /** In the latest pass. */
  rejected: z.array(Rejection).optional(),
  correction: Correction.optional(),
})
export type Diagnosis = z.infer<typeof Diagnosis>

export function withoutCorrection(diagnosis: Diagnosis): Diagnosis {
  const { correction, ...rest } = diagnosis
  return correction ? { ...rest, ...correction.original } : diagnosis
}

/** "queried": a range that `diagnose` explained, which nothing watches. */
export const IncidentState = z.enum(['open', 'resolved', 'queried'])
export type IncidentState = z.infer<typeof IncidentState>

export function stateOf({ detectedAt, resolvedAt }: Diagnosis): IncidentState {
  return resolvedAt ? 'resolved' : detectedAt ? 'open' : 'queried'
}

/** The service of a pod that the verdict mentions; any other name as it is. */
export function ownerOf(component: string, { causes, evidence }: Verdict): string {
  return blamed([...causes, ...evidence].find((item) => item.component === component) ?? { component })
}

/** The blamed service or node, then those that suffered from it. */
export function involvedNames(verdict: Verdict): string[] {
  const harmed = verdict.chain.map(({ component }) => ownerOf(component, verdict))
  return [...new Set([...verdict.causes.slice(0, 1).map(blamed), ...harmed])]
}
