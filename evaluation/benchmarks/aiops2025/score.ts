import { z } from 'zod'
import { sumOf } from '../../../analysis/collections.js'
import { type Figure, ratio } from '../../figures.js'
import { coverage, mentionsAny } from '../../reasoning.js'
import { meanOf, type TaskScore } from '../benchmark.js'
import { FREE_STEPS, type Submission } from './answer.js'

/** The rules also speak of 20 characters, which would score lower. */
const WORDS_READ = 20
const names = z.array(z.string().min(1))

export const Truth = z.object({
  uuid: z.string(),
  fault_type: z.string(),
  instance: z.union([z.string().min(1), names]),
  source: z.string().default(''),
  destination: z.string().default(''),
  fault_description: names,
  key_observations: z.array(z.object({ keyword: names })).default([]),
})
export type Truth = z.infer<typeof Truth>

const firstWords = (text: string): string => text.trim().split(/\s+/).slice(0, WORDS_READ).join(' ')
const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? []

/** The official similarity is unpublished. Ours is the largest share of one description's words that the reason has. */
function typeScore(reason: string, descriptions: string[]): number {
  if (mentionsAny(reason, descriptions)) return 1
  const said = new Set(wordsIn(reason))
  const shares = descriptions
    .map(wordsIn)
    .map((words) => ratio(words.filter((word) => said.has(word)).length, words.length) ?? 0)
  return Math.max(0, ...shares)
}

export function scoreSubmission({ component, reason, reasoning_trace: trace }: Submission, truth: Truth): TaskScore {
  const places = truth.source && truth.destination ? [truth.source, truth.destination] : [truth.instance].flat()
  const observed = trace.map(({ observation }) => firstWords(observation)).join('\n')
  const location = Number(places.includes(component))
  const type = typeScore(firstWords(reason), truth.fault_description)
  const { covered, labelled } = coverage(truth.key_observations, ({ keyword }) => mentionsAny(observed, keyword))
  return {
    id: truth.uuid,
    score: (location + type) / 2,
    correct: location === 1 && type === 1,
    parts: { location, type, steps: trace.length, covered, labelled },
    answered: `${component}, ${firstWords(reason)}`,
    expected: `${places.join(' or ')}, ${truth.fault_type}`,
  }
}

export function figures(scores: readonly TaskScore[]): Record<string, Figure> {
  const location = meanOf(scores, ({ parts }) => parts.location) ?? 0
  const type = meanOf(scores, ({ parts }) => parts.type) ?? 0
  const steps = meanOf(
    scores.filter(({ parts }) => parts.location),
    ({ parts }) => parts.steps,
  )
  const efficiency = steps === null ? 0 : Math.min(1, Math.exp(-(steps - FREE_STEPS) / FREE_STEPS))
  const total = (part: string): number => sumOf(scores, ({ parts }) => parts[part] ?? 0)
  const explainability = ratio(total('covered'), total('labelled')) ?? 0
  const score = 100 * (0.4 * location + 0.4 * type + 0.1 * efficiency + 0.1 * explainability)
  return { score, location, type, efficiency, explainability }
}
