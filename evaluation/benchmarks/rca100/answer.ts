import { blamed, type Diagnosis, type Evidence } from '../../../schemas/diagnosis.js'
import { closestTerm, type Term } from '../vocabulary.js'

interface Observation {
  source_type: string
  signal: string
  value: number
  unit: string
}

/** The benchmark publishes no format for answers, so this one mirrors its labels. */
export interface Submission {
  task: string
  root_cause_entities: string[]
  fault_type: string
  steps: { step_type: string; target: string; observability: Observation[] }[]
}

/** Those of the benchmark's fault types that a diagnosis can tell apart. */
const SERVICE_FAULTS: Term[] = [
  ['httpError5xx', 'code'],
  ['nullPointerException', 'code', /\bnull pointer\b/],
  ['cpuFullLoad', 'cpu'],
  ['memoryPressure', 'memory'],
  ['fullGC', 'memory', /\b(gc|garbage)\b/],
  ['diskIOHigh', 'disk'],
  ['dbNetworkLatency', 'network'],
  ['dnsResolutionFailure', 'network', /\bdns\b/],
  ['replicaScaleDown', 'availability'],
  ['podCrashLoop', 'availability', /\b(crash\w*|restart\w*|back off)\b/],
  ['trafficSurge', 'traffic'],
  ['rateLimiting', 'traffic', /\b(429|rate limit\w*)\b/],
  ['resourceLimitMisconfig', 'configuration'],
  ['threadExhaustion', 'configuration', /\bthreads?\b/],
]
const NODE_FAULTS: Term[] = [
  ['nodeDown', 'availability'],
  ['nodeCpuHigh', 'cpu'],
  ['nodeMemoryOOM', 'memory'],
  ['diskIOHigh', 'disk'],
]

/** Evidence holds a percentage as a share, and a metric's name with its labels. */
function observationOf({ modality, signal, observed, unit }: Evidence): Observation {
  const reading = unit === 'share' ? { value: 100 * observed, unit: '%' } : { value: observed, unit }
  return { source_type: modality, signal: modality === 'metric' ? signal.replace(/\{.*/, '') : signal, ...reading }
}

export function submissionOf(task: string, diagnosis: Diagnosis): Submission {
  const { causes, chain, evidence } = diagnosis
  const [cause] = causes
  if (!cause) return { task, root_cause_entities: [], fault_type: '', steps: [] }
  const links = [{ stage: 'cause', ...cause }, ...chain.filter(({ stage }) => stage !== 'cause')]
  return {
    task,
    root_cause_entities: [blamed(cause)],
    fault_type: closestTerm(cause.service ? SERVICE_FAULTS : NODE_FAULTS, cause, diagnosis),
    steps: links.map((link) => ({
      step_type: link.stage,
      target: blamed([cause, ...evidence].find(({ component }) => component === link.component) ?? link),
      observability: evidence.filter(({ id }) => link.evidence.includes(id)).map(observationOf),
    })),
  }
}
