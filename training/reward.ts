// OpsAgent's reward (arXiv 2510.24145): α · accuracy + (1 − α) · the mean of four scores for the reasoning.
import { z } from 'zod'
import { cited } from '../activities/agents/citations.js'
import { checkCitations, verify } from '../activities/agents/verify.js'
import { readReply } from '../activities/model/reply.js'
import { sumOf } from '../analysis/collections.js'
import { blamed } from '../schemas/diagnosis.js'
import type { Claim } from '../schemas/team.js'
import type { Task } from './tasks.js'
import type { Reply } from './worker.js'

export const TOP_SCORE = 5
/** The paper does not give α. At a half, no wrong answer outscores a right one. */
const ACCURACY_WEIGHT = 0.5
const ONSET_TOLERANCE_MS = 60_000
const DAY_MS = 86_400_000
const MIN_WORDS = 4
const MIN_DISTINCT_WORDS = 0.7

const score = z.int().min(0).max(TOP_SCORE)
export const Scores = z.object({ consistency: score, clarity: score, relevance: score, rationality: score })
export type Scores = z.infer<typeof Scores>

/** Scores the reasoning. It is never told the true answer. */
export type Judge = (claim: Claim, task: Task) => Promise<Scores>

export interface Grade {
  right: boolean
  reasoning: number
  reward: number
}

/** Scores only the field that this expert is asked for. */
function isRight({ component, family, startedAt }: Claim, { expert, truth }: Task): boolean {
  if (expert === 'detective') return component === truth.component
  if (expert === 'diagnoser') return family === truth.family
  // A claim gives a time of day, and an incident may span midnight.
  const apartMs = Math.abs(Date.parse(`1970-01-01T${startedAt}Z`) - ((truth.startedAtMs ?? Number.NaN) % DAY_MS))
  return Math.min(apartMs, DAY_MS - apartMs) <= ONSET_TOLERANCE_MS
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+(?:[-_.][\p{L}\p{N}]+)*/gu) ?? []
const share = (checks: boolean[]): number => (TOP_SCORE * sumOf(checks, Number)) / Math.max(1, checks.length)

/** The four scores when there is no judge model. */
export const byReviewer: Judge = async (claim, { brief }) => {
  const { component, evidence, reasoning } = claim
  const citations = [...new Map(evidence.map((one) => [JSON.stringify(one), one])).values()]
  const facts = citations.flatMap(({ id }) => cited(brief, [id])).filter((fact) => blamed(fact) === component)
  const words = wordsOf(reasoning)
  // Empty reasoning would otherwise pass all the Reviewer's checks.
  const isProse = words.length >= MIN_WORDS && new Set(words).size >= MIN_DISTINCT_WORDS * words.length
  const mentions = (text: string): boolean => ` ${words.join(' ')} `.includes(` ${wordsOf(text).join(' ')} `)
  return {
    consistency: share(citations.map((one) => facts.some(({ id }) => one.id === id) && !checkCitations([one], brief))),
    clarity: share([isProse]),
    relevance: share([mentions(component), facts.some(({ id, role, signal }) => [id, role, signal].some(mentions))]),
    rationality: share([verify(claim, brief) === undefined]),
  }
}

/** A reply that the agent could not parse scores 0. */
export async function grade(task: Task, said: Pick<Reply, 'content' | 'truncated'>, judge: Judge): Promise<Grade> {
  const { reply } = readReply(said.content, said.truncated, task.request.reply)
  if (!reply) return { right: false, reasoning: 0, reward: 0 }
  const claim = { ...reply, expert: task.expert }
  const right = isRight(claim, task)
  const scores = Object.values(await judge(claim, task))
  const reasoning = sumOf(scores, Number) / scores.length
  return { right, reasoning, reward: ACCURACY_WEIGHT * TOP_SCORE * Number(right) + (1 - ACCURACY_WEIGHT) * reasoning }
}
