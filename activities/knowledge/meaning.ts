import { best, sumOf } from '../../analysis/collections.js'
import type { Experience } from '../../schemas/experience.js'
import type { Embed } from '../model/embeddings.js'

/** Models differ in how alike they find any two error messages. These have nothing in common, so they mark the zero. */
const UNRELATED = [
  'failed to render the invoice template',
  'TLS certificate has expired',
  'could not parse the uploaded image',
  'user is not allowed to delete this project',
  'no space left on device',
]
const MIN_LIKENESS = 0.3

/** The two messages, one of this incident and one of a past one, that come nearest in meaning. */
export interface Echo {
  now: string
  before: string
  /** From 0 to 1. */
  likeness: number
}

function cosine(a: Float32Array, b: Float32Array): number {
  const dot = (x: Float32Array, y: Float32Array): number => x.reduce((sum, value, at) => sum + value * (y[at] ?? 0), 0)
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0
}

/** The past incidents whose cause said much the same as `messages`. Rejects with a ModelError if the server fails. */
export async function echoesOf(
  embed: Embed,
  messages: readonly string[],
  experience: readonly Experience[],
): Promise<Map<Experience, Echo>> {
  const earlier = experience.flatMap((past) => past.messages)
  if (!messages.length || !earlier.length) return new Map()
  const vectors = await embed([...messages, ...UNRELATED, ...earlier])
  const between = (a: string, b: string): number => {
    const [one, other] = [vectors.get(a), vectors.get(b)]
    return one && other ? cosine(one, other) : 0
  }
  const pairs = UNRELATED.flatMap((a, index) => UNRELATED.slice(0, index).map((b) => between(a, b)))
  const zero = sumOf(pairs, (value) => value) / pairs.length
  return new Map(
    experience.flatMap((past) => {
      const echoes = messages.flatMap((now) =>
        past.messages.map((before) => ({ now, before, likeness: (between(now, before) - zero) / (1 - zero) })),
      )
      const nearest = best(echoes, ({ likeness }) => likeness)
      return nearest && nearest.likeness >= MIN_LIKENESS ? [[past, nearest] as const] : []
    }),
  )
}
