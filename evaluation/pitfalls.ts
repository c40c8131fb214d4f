// The twelve ways in which agents fail at root cause analysis (arXiv 2602.09937), looked for in what a diagnosis records.
import { cited } from '../activities/agents/citations.js'
import { MAX_UNCORROBORATED_CONFIDENCE } from '../activities/agents/reviewer.js'
import { unique } from '../analysis/collections.js'
import { CallGraph } from '../analysis/entities/call-graph.js'
import { blamed, type Diagnosis, type Mistake, type Step } from '../schemas/diagnosis.js'
import { rankOf } from './cases.js'
import type { Label } from './labels.js'

const SCANNED = ['metrics', 'logs', 'traces']
/** Half of what Temporal and Kafka take in one message. */
const MAX_DIAGNOSIS_BYTES = 500_000

export interface Pitfall {
  /** Whether a safeguard stopped it. */
  caught?(diagnosis: Diagnosis): boolean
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
  steps.find(({ scan }) => `${scan?.modality}s` === signals)

const does =
  (tool: string, { flow: about }: Step) =>
  ({ flow }: Step): boolean =>
    flow?.tool === tool && flow.subject === about?.subject && flow.suspect === about.suspect

const caughtAs =
  (mistake: Mistake) =>
  ({ steps }: Diagnosis): boolean =>
    steps.some(({ caught }) => caught?.includes(mistake))

export const PITFALLS = {
  'hallucinated interpretation': {
    caught: caughtAs('unsupported'),
    reached: (diagnosis) =>
      [...diagnosis.causes, ...(diagnosis.hypotheses ?? [])].some(
        ({ evidence }) => cited(diagnosis, evidence).length < Math.max(1, evidence.length),
      ),
  },
  'incomplete exploration': {
    reached: (diagnosis, { component }) =>
      SCANNED.some((signals) => !scanOf(diagnosis, signals)) ||
      !diagnosis.evidence.some((fact) => blamed(fact) === component || fact.component === component),
  },
  'symptom taken for cause': {
    caught: ({ hypotheses = [], calls }) =>
      hypotheses.some(
        (one) => one.standing === 'differs' && new CallGraph(calls).dependenciesOf(blamed(one)).has(one.rules.cause),
      ),
    reached: ({ causes, calls }, label) =>
      rankOf(label, causes) > 1 &&
      causes.slice(0, 1).some((first) => new CallGraph(calls).dependenciesOf(blamed(first)).has(label.component)),
  },
  'code generation error': {
    caught: caughtAs('invalidCall'),
    reached: ({ steps }) => steps.some(({ failedChecks }) => failedChecks),
  },
  'limited telemetry coverage': {
    reached: (diagnosis) =>
      SCANNED.some(
        (signals) =>
          scanOf(diagnosis, signals)?.scan?.signals === 0 && !diagnosis.missing.some((gap) => gap.includes(signals)),
      ),
  },
  'timestamp error': {
    caught: caughtAs('wrongTime'),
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
    caught: caughtAs('repetition'),
    reached: (diagnosis) =>
      flowsOf(diagnosis).some((flow) => {
        const runs = flow.filter((step) => step.flow?.tool === 'run_sop')
        return unique(runs.map(({ action }) => action)).length < runs.length
      }),
  },
  'misattributed evidence': {
    caught: caughtAs('misattributed'),
    reached: (diagnosis) =>
      diagnosis.causes.some((cause) =>
        cited(diagnosis, cause.evidence).some((fact) => blamed(fact) !== blamed(cause) || !fact.signal),
      ),
  },
  'out of memory': {
    caught: ({ degraded }) => degraded.some((note) => /short of memory|left out by limits\./.test(note)),
    reached: (diagnosis) => Buffer.byteLength(JSON.stringify(diagnosis)) > MAX_DIAGNOSIS_BYTES,
  },
  'step exhaustion': {
    caught: caughtAs('stepLimit'),
    reached: (diagnosis) => flowsOf(diagnosis).some((flow) => flow.at(-1)?.flow?.tool !== 'speak'),
  },
} satisfies Record<string, Pitfall>
