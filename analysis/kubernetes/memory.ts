import { type Fact, fact, kubectl, ofNode, type PodFinding, undoStep } from './finding.js'
import { containerNamed, type Pod } from './objects.js'
import type { Workload } from './workloads.js'

/** A container that the kernel killed for its memory, at its start or later. */
export function memoryKill(pod: Pod, workload: Workload, container: string, killed: Fact): PodFinding {
  const { object } = workload
  const limit = containerNamed(pod.spec, container)?.resources.limits.memory
  const field = `containers[${container}].resources.limits.memory`
  const limited = limit
    ? fact(object, field, `limits the memory of ${container} to ${limit}, and it was killed for exceeding that`)
    : fact(object, field, `sets no memory limit for ${container}, which was killed when ${pod.spec.nodeName} ran out`)
  return {
    reason: 'oom-killed',
    confidence: 0.95,
    facts: [limited, killed],
    nextSteps: [
      `Give it more memory: ${kubectl('set resources', object, `-c ${container} --limits=memory=…`)}`,
      'If its use grows without end, look for a leak.',
      ...undoStep(workload),
    ],
    ifWidespread: limit ? undefined : ofNode(pod.spec.nodeName),
  }
}
