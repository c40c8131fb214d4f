import { blamed, type Diagnosis, type Family } from '../../../schemas/diagnosis.js'

const ADVICE: Record<Family, (name: string) => string[]> = {
  cpu: (name) => [`Give ${name} more CPU or more replicas.`, 'Profile it, and check its CPU limit for throttling.'],
  memory: (name) => [`Take a heap dump of ${name}, then restart it.`, 'Check its memory limit, and look for a leak.'],
  disk: (name) => [`Check free space and I/O wait on ${name}.`, 'Find what is writing, and stop or move it.'],
  network: (name) => [`Check delay and packet loss to ${name}.`, 'Look at its proxy, DNS and network policy.'],
  availability: (name) => [`Check that ${name} is running and ready.`, 'Read why it last exited, then restart it.'],
  code: (name) => [`Read the errors that ${name} logs, and a failing trace.`, 'If it was just deployed, roll it back.'],
  traffic: (name) => [`Find who is sending the extra load to ${name}.`, 'Limit that caller, or scale out.'],
  configuration: (name) => [`Compare the settings of ${name} with the last good ones.`, 'Revert what changed.'],
  unknown: (name) => [`Start with the logs and traces of ${name}.`, 'Check what changed just before the onset.'],
}

/** The SOPs' advice, or where none matched, what suits the kind of failure. */
export function nextSteps({ status, causes: [first], nextSteps: advice = [] }: Diagnosis): string[] {
  if (advice.length > 0) return advice
  if (!first) return ['Check that the services send telemetry, and what changed around this time.']
  const caution = status === 'inconclusive' ? ['Check the evidence below before you act: it settles nothing.'] : []
  return [...caution, ...ADVICE[first.family](blamed(first))]
}
