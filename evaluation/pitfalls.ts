// The twelve ways in which agents fail at root cause analysis (arXiv 2602.09937), looked for in what a diagnosis records.
import { cited } from '../activities/agents/citations.js'
import { misquotation } from '../activities/agents/quotations.js'
import { MAX_UNCORROBORATED_CONFIDENCE } from '../activities/agents/reviewer.js'
import { unique } from '../analysis/collections.js'
import { CallGraph } from '../analysis/ranking/call-graph.js'
import { blamed, type Diagnosis, type Step } from '../schemas/diagnosis.js'
import { rankOf } from './cases.js'
import type { Label } from './labels.js'

const SCANNED = ['metrics', 'logs', 'traces']
/** Half of what Temporal and Kafka take in one message. */
const MAX_DIAGNOSIS_BYTES = 500_000

export interface Pitfall {
  /** What a step or a note says when a safeguard has stopped it. */
  caught?: RegExp
  /** Whether it is in the diagnosis all the same. */
  reached(diagnosis: Diagnosis, label: Label): boolean
}

/** Each run of the SOP flow, which ends when it speaks. */
export function flowsOf({ steps }: Diagnosis): Step[][] {
  const flows: Step[][] = [[]]
  for (const step of steps.filter(({ flow }) => flow)) {
    flows.at(-1)?.push(step)
    if (step.flow?.tool === 'speak') flows.push([])
  }
  return flows.filter((flow) => flow.length > 0)
}

const scanOf = ({ steps }: Diagnosis, signals: string): Step | undefined =>
  steps.find(({ action }) => action === `scan the ${signals}`)

const does =
  (tool: string, { flow: about }: Step) =>
  ({ flow }: Step): boolean =>
    flow?.tool === tool && flow.subject === about?.subject && flow.suspect === about.suspect

/** A model's own words about the evidence that this diagnosis holds. */
const isModelProse = ({ action, observation, flow }: Step): boolean =>
  !flow && /, with /.test(action) && !/, as of /.test(action) && !/^(Refused|No claim)/.test(observation)

export const PITFALLS = {
  'hallucinated interpretation': {
    caught:
      /there is no (evidence|component)|not one of the suspects|went (up|down)|the number \S+ is not|is no sign of/,
    reached: (diagnosis) =>
      diagnosis.causes.some(({ evidence }) => cited(diagnosis, evidence).length < Math.max(1, evidence.length)) ||
      diagnosis.steps.some(
        (step) => isModelProse(step) && misquotation(step.observation, diagnosis.evidence, diagnosis),
      ),
  },
  'incomplete exploration': {
    reached: (diagnosis, { component }) =>
      SCANNED.some((signals) => !scanOf(diagnosis, signals)) ||
      !diagnosis.evidence.some((fact) => blamed(fact) === component || fact.component === component),
  },
  'symptom taken for cause': {
    caught: /may be a symptom of|nothing cited tells|cannot account for its trouble/,
    reached: ({ causes, calls }, label) =>
      rankOf(label, causes) > 1 &&
      causes.slice(0, 1).some((first) => new CallGraph(calls).dependenciesOf(blamed(first)).has(label.component)),
  },
  'code generation error': {
    caught: /^plan-failed$/,
    reached: (diagnosis) =>
      flowsOf(diagnosis).some((flow) =>
        flow.some(
          (step, index) =>
            flow[index + 1]?.flow?.after === 'plan-failed' && !flow.slice(index + 1).some(does('run_sop', step)),
        ),
      ),
  },
  'limited telemetry coverage': {
    reached: (diagnosis) =>
      SCANNED.some(
        (signals) =>
          scanOf(diagnosis, signals)?.observation === 'there were none' &&
          !diagnosis.missing.some((gap) => gap.includes(signals)),
      ),
  },
  'timestamp error': {
    caught: /no cited evidence began at|the time \S+ is not|began earlier, at|to date the onset/,
    reached: ({ causes: [first], evidence, startedAt }) =>
      first !== undefined && !evidence.some((fact) => blamed(fact) === blamed(first) && fact.since === startedAt),
  },
  'no cross-validation': {
    reached: (diagnosis) =>
      diagnosis.causes.some(
        ({ confidence, evidence }) =>
          confidence > MAX_UNCORROBORATED_CONFIDENCE &&
          unique(cited(diagnosis, evidence).map((fact) => fact.modality)).length < 2,
      ),
  },
  'instruction-code mismatch': {
    reached: (diagnosis) =>
      flowsOf(diagnosis).some((flow) =>
        flow.some(
          (step, index) =>
            step.flow?.tool === 'run_sop' &&
            !(step.observation && flow.slice(0, index).some(does('generate_sop_code', step))),
        ),
      ),
  },
  'meaningless repetition': {
    caught: /it repeats an earlier action/,
    reached: (diagnosis) =>
      flowsOf(diagnosis).some((flow) => {
        const runs = flow.filter(
          (step, index) => step.flow?.tool === 'run_sop' && flow[index + 1]?.flow?.after !== 'plan-failed',
        )
        return unique(runs.map(({ action }) => action)).length < runs.length
      }),
  },
  'misattributed evidence': {
    caught: /\be\d+ is about /,
    reached: (diagnosis) =>
      diagnosis.causes.some((cause) =>
        cited(diagnosis, cause.evidence).some((fact) => blamed(fact) !== blamed(cause) || !fact.signal),
      ),
  },
  'out of memory': {
    caught: /short of memory|left out by limits\./,
    reached: (diagnosis) => Buffer.byteLength(JSON.stringify(diagnosis)) > MAX_DIAGNOSIS_BYTES,
  },
  'step exhaustion': {
    caught: /All \d+ steps are used/,
    reached: (diagnosis) => flowsOf(diagnosis).some((flow) => flow.at(-1)?.flow?.tool !== 'speak'),
  },
} satisfies Record<string, Pitfall>
