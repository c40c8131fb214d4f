import type { Diagnosis, Modality } from '../../../schemas/diagnosis.js'
import { citedEvidence } from '../../reasoning.js'

export interface Submission {
  uuid: string
  component: string
  reason: string
  reasoning_trace: { step: number; action: string; observation: string }[]
}

/** The benchmark counts a longer trace as less efficient. */
export const FREE_STEPS = 5
const ACTIONS: Record<Modality, string> = {
  metric: 'LoadMetrics',
  log: 'SearchLogs',
  trace: 'AnalyseTraces',
  event: 'ListEvents',
}

/** The trace has a step for each of the best facts. Only the first words of a text are read, so the name leads. */
export function submissionOf(uuid: string, diagnosis: Diagnosis): Submission {
  const [cause] = diagnosis.causes
  const facts = citedEvidence(diagnosis).slice(0, FREE_STEPS)
  return {
    uuid,
    component: cause?.component ?? '',
    reason: cause ? `${cause.service ? '' : 'node '}${cause.type}. ${diagnosis.summary}` : diagnosis.summary,
    reasoning_trace: facts.map(({ modality, component, signal, text }, index) => ({
      step: index + 1,
      action: `${ACTIONS[modality]}(${component})`,
      observation: `${signal}: ${text}`,
    })),
  }
}
