import { unique } from '../../analysis/collections.js'
import type { Config } from '../../schemas/config/config.js'
import { connect } from './ask.js'
import { ModelError } from './error.js'
import type { ModelServer } from './server.js'
import { addressOf } from './settings.js'

/** The most that some servers take at once. */
const BATCH_TEXTS = 32
/** A rule-based diagnosis waits for these calls, so they get little time, one attempt, and a pause after a failure. */
const TIMEOUT_MS = 5000
const PAUSE_MS = 60_000

/** The vector of each text. Rejects with a ModelError. */
export type Embed = (texts: readonly string[]) => Promise<ReadonlyMap<string, Float32Array>>

/** Undefined if no embeddings model is named. It remembers the vectors of its last call, and asks only for the others. */
export function createEmbed(config: Config): Embed | undefined {
  const { embeddings, timeout } = config.model
  if (!embeddings) return undefined
  let server: Promise<ModelServer> | undefined
  let known = new Map<string, Float32Array>()
  let failure: { error: ModelError; untilMs: number } | undefined

  const embed: Embed = async (texts) => {
    const wanted = new Set(texts)
    const vectors = new Map([...known].filter(([text]) => wanted.has(text)))
    known = vectors
    const missing = unique(texts).filter((text) => !vectors.has(text))
    server ??= connect(addressOf(config, embeddings), Math.min(timeout, TIMEOUT_MS))
    for (let at = 0; at < missing.length; at += BATCH_TEXTS) {
      const batch = await (await server).embed(embeddings.name, missing.slice(at, at + BATCH_TEXTS))
      for (const [text, vector] of batch) vectors.set(text, vector)
    }
    if (unique([...vectors.values()].map(({ length }) => length)).length <= 1) return vectors
    known = new Map()
    throw new ModelError('its vectors differ in length')
  }

  return async (texts) => {
    if (failure && Date.now() < failure.untilMs) throw failure.error
    return embed(texts).catch((error: unknown) => {
      if (error instanceof ModelError) failure = { error, untilMs: Date.now() + PAUSE_MS }
      throw error
    })
  }
}
