import { z } from 'zod'
import { pooled } from '../../figures.js'
import { coverage } from '../../reasoning.js'
import type { TaskScore } from '../benchmark.js'
import type { Submission } from './answer.js'

/** The official credit for a neighbour in the topology is unpublished. */
const NEIGHBOUR_CREDIT = 0.5

const Checkpoint = z.object({
  signal: z.string().nullish(),
  expected: z
    .object({ comparator: z.string().nullish(), value: z.unknown(), unit: z.string().nullish() })
    .partial()
    .nullish(),
})
type Checkpoint = z.infer<typeof Checkpoint>

const Step = z.object({ step_type: z.string(), target: z.string(), observability: z.array(Checkpoint).nullish() })

export const Truth = z.object({
  root_cause_entities: z.array(z.string()).min(1),
  raw_ground_truth: z.preprocess(
    (raw) => (typeof raw === 'string' ? JSON.parse(raw) : raw),
    z.object({ outcome: z.object({ expected_fault_id: z.string() }), reasoning: z.object({ steps: z.array(Step) }) }),
  ),
})
export type Truth = z.infer<typeof Truth>

export const Topology = z.object({
  entities: z.array(z.object({ id: z.string(), name: z.string().nullish() })),
  edges: z.array(z.object({ src: z.string(), dst: z.string(), relation: z.string() })),
})
export type Topology = z.infer<typeof Topology>

function entityScore(named: string[], roots: string[], { entities, edges }: Topology): number {
  if (named.some((name) => roots.includes(name))) return 1
  const names = new Map(entities.map(({ id, name }) => [id, name ?? id]))
  const joins = (a: string, b: string): boolean =>
    named.includes(names.get(a) ?? a) && roots.includes(names.get(b) ?? b)
  const links = edges.filter(({ src, dst }) => joins(src, dst) || joins(dst, src))
  return links.some(({ relation }) => relation === 'same_as') ? 1 : Number(links.length > 0) * NEIGHBOUR_CREDIT
}

const SIGNS_ALLOWED: Record<string, number[]> = {
  '>': [1],
  '>=': [0, 1],
  '<': [-1],
  '<=': [-1, 0],
  '=': [0],
  '==': [0],
  '!=': [-1, 1],
}

/** A checkpoint that compares no number is met by its signal alone. Many files give no unit, so an absent one passes. */
function meets(step: Submission['steps'][number], { signal, expected }: Checkpoint): boolean {
  const signs = SIGNS_ALLOWED[expected?.comparator ?? '']
  return step.observability.some((seen) => {
    if (seen.signal !== signal) return false
    if (!signs || typeof expected?.value !== 'number') return true
    const sameUnit = !seen.unit || !expected.unit || seen.unit === expected.unit.replace(/^percent$/, '%')
    return sameUnit && signs.includes(Math.sign(seen.value - expected.value))
  })
}

function processScore(answer: Submission, steps: z.infer<typeof Step>[]): number {
  // A target such as "cart::/add" is an operation of a service.
  const stepsAt = (target: string): Submission['steps'] =>
    answer.steps.filter((own) => own.target === target.split('::')[0])
  const chain = coverage(steps, ({ step_type, target }) => stepsAt(target).some((own) => own.step_type === step_type))
  const checkpoints = steps.map(({ target, observability }) =>
    coverage(observability ?? [], (checkpoint) => stepsAt(target).some((own) => meets(own, checkpoint))),
  )
  const chainScore = pooled([chain]) ?? 0
  return (chainScore + (pooled(checkpoints) ?? chainScore)) / 2
}

export function scoreSubmission(answer: Submission, truth: Truth, topology: Topology): TaskScore {
  const { outcome, reasoning } = truth.raw_ground_truth
  const expectedFault = outcome.expected_fault_id.replace(/^F\d+-/, '')
  const entity = entityScore(answer.root_cause_entities, truth.root_cause_entities, topology)
  const fault = Number(answer.fault_type === expectedFault)
  const process = processScore(answer, reasoning.steps)
  return {
    id: answer.task,
    score: 0.4 * entity + 0.3 * fault + 0.3 * process,
    correct: entity === 1 && fault === 1,
    parts: { entity, fault, process },
    answered: [...answer.root_cause_entities, answer.fault_type].join(', '),
    expected: `${truth.root_cause_entities.join(' or ')}, ${expectedFault}`,
  }
}
