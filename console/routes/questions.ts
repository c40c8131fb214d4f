import type { FastifyRequest } from 'fastify'
import { z } from 'zod'
import { createRetriedAsk } from '../../activities/activities.js'
import { answerQuestion } from '../../activities/agents/question.js'
import { entry } from '../../analysis/collections.js'
import { liveSources } from '../../importers/sources/live.js'
import { type Answer, Question } from '../../schemas/question.js'
import type { ConsoleContext } from '../context.js'
import { BadFields, type ById, checked, findDiagnosis, userOf } from './requests.js'

/** Each holds a range of telemetry in memory, and may wait minutes for a model. */
const MAX_AT_ONCE = 4

const underWay = new WeakMap<ConsoleContext, Map<string, Promise<Answer>>>()

/** The answer is stored even if the client has gone. Both requests of a double click get the one answer. */
export async function acceptQuestion(context: ConsoleContext, request: FastifyRequest<ById>): Promise<Answer> {
  const { store, config } = context
  const { question } = checked(z.strictObject({ question: Question }), request.body)
  const diagnosis = await findDiagnosis(context, request.params.id)
  const pending = entry(underWay, context, () => new Map<string, Promise<Answer>>())
  const key = `${diagnosis.incidentId} ${question}`
  if (!pending.has(key) && pending.size >= MAX_AT_ONCE) {
    const busy = new BadFields({ question: `${MAX_AT_ONCE} questions are being answered. Ask again in a minute.` })
    throw Object.assign(busy, { statusCode: 429 })
  }
  const dependencies = { store, config, sources: liveSources(config) }
  const asked = { question, by: userOf(context, request) }
  return entry(pending, key, () =>
    answerQuestion(dependencies, createRetriedAsk(dependencies), diagnosis, asked).finally(() => pending.delete(key)),
  )
}
