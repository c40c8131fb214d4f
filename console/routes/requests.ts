// What the pages' forms and the API have in common: each request is checked and carried out here.
import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { recordFeedback } from '../../activities/feedback/record.js'
import { redactNote } from '../../analysis/redaction/note.js'
import { Duration } from '../../schemas/config/duration.js'
import { type Diagnosis, Family } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { type Feedback, MAX_NOTE_CHARACTERS } from '../../schemas/feedback.js'
import type { Silence } from '../../schemas/silence.js'
import type { ConsoleContext } from '../context.js'

export const LISTED_INCIDENTS = 200
const MAX_SILENCE_DAYS = 30

export type ById = { Params: { id: string } }

export class NotFound extends Error {}

const Text = z.string().max(MAX_NOTE_CHARACTERS)
const Name = Text.trim().min(1, 'expected a name')
const common = { sequence: z.coerce.number().int().optional(), note: Text.optional() }

const FeedbackRequest = z.discriminatedUnion('judgement', [
  z.strictObject({ judgement: z.enum(['confirmed', 'wrong']), ...common }),
  z.strictObject({ judgement: z.literal('corrected'), cause: Name, family: Family.optional(), ...common }),
])

const SilenceRequest = z.strictObject({
  environment: Name,
  component: Name.refine((name) => !name.includes('*'), 'expected one name; for patterns, use sentinel.mutes'),
  duration: Duration.refine(
    (ms) => ms > 0 && ms <= MAX_SILENCE_DAYS * 86_400_000,
    `expected more than 0s, and at most ${MAX_SILENCE_DAYS}d`,
  ),
  reason: Text.optional(),
})

function checked<Value>(contract: z.ZodType<Value>, body: unknown): Value {
  const { data, error } = contract.safeParse(body)
  if (!error) return data
  throw new InputError(
    error.issues.map(({ path, message }) => `${path.join('.') || 'the body'}: ${message}`).join('; '),
  )
}

export async function findDiagnosis({ store }: ConsoleContext, id: string, sequence?: number): Promise<Diagnosis> {
  const diagnosis = await store.diagnoses.get(id, sequence)
  if (diagnosis) return diagnosis
  throw new NotFound(`there is no ${sequence === undefined ? '' : `diagnosis ${sequence} of `}incident ${id}`)
}

/** Stores the feedback first, so that it is not lost whatever becomes of the reflection. */
export async function acceptFeedback(context: ConsoleContext, id: string, body: unknown): Promise<Feedback> {
  const { judgement, sequence, ...said } = checked(FeedbackRequest, body)
  const answer = { ...said, confirm: judgement === 'confirmed', wrong: judgement === 'wrong' }
  const feedback = await recordFeedback(
    context.store,
    context.config,
    await findDiagnosis(context, id, sequence),
    answer,
    'slip',
  )
  await context.reflect(id)
  return feedback
}

export async function startSilence({ store, config, now }: ConsoleContext, body: unknown): Promise<Silence> {
  const { environment, component, duration, reason } = checked(SilenceRequest, body)
  // A mistyped name would silence nothing, and look as if it had.
  const known = (await store.environments()).map((extent) => extent.environment)
  if (known.length && !known.includes(environment))
    throw new InputError(`environment: expected one that has telemetry: ${known.slice(0, 20).join(', ')}`)
  const fromMs = now()
  const silence: Silence = {
    schemaVersion: 1,
    id: randomUUID(),
    environment,
    component,
    fromMs,
    untilMs: fromMs + duration,
    reason: redactNote(reason, config),
  }
  await store.silences.put(silence)
  return silence
}

export function statusCodeOf(error: Error & { statusCode?: number }): number {
  if (error instanceof NotFound) return 404
  return error instanceof InputError ? 400 : (error.statusCode ?? 500)
}
