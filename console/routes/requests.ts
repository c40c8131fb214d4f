// What the pages' forms and the API have in common: each request is checked and carried out here.
import { createHash } from 'node:crypto'
import type { FastifyRequest } from 'fastify'
import { z } from 'zod'
import { checkName, knownNames, type Questioning } from '../../activities/feedback/names.js'
import { recordFeedback } from '../../activities/feedback/record.js'
import { redactNote } from '../../analysis/redaction/note.js'
import { Duration } from '../../schemas/config/duration.js'
import { type Diagnosis, Family } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { type Feedback, MAX_NOTE_CHARACTERS } from '../../schemas/feedback.js'
import type { Silence } from '../../schemas/silence.js'
import type { ConsoleContext } from '../context.js'

const MAX_SILENCE_DAYS = 30
const MAX_USER_CHARACTERS = 200
/** The same silence asked for again within this time is one silence. */
const REPEAT_MS = 10_000

export type ById = { Params: { id: string } }

export class NotFound extends Error {}

/** A request with fields that are wrong. */
export class BadFields extends InputError {
  constructor(readonly problems: Record<string, string>) {
    const listed = Object.entries(problems).map(([field, problem]) => `${field || 'the body'}: ${problem}`)
    super(listed.join('; '))
  }
}

const Text = z.string('Give it as text.').max(MAX_NOTE_CHARACTERS, `Keep it to ${MAX_NOTE_CHARACTERS} characters.`)
const named = (what: string) => z.string(`Name the ${what}.`).trim().min(1, `Name the ${what}.`).pipe(Text)
/** Keeps a name that Faultline does not know. A form sends it as text. */
const force = z.union([z.boolean(), z.stringbool()]).optional()
const sequence = z.coerce.number().int().optional()
const common = { sequence, note: Text.optional() }

const FeedbackRequest = z.discriminatedUnion(
  'judgement',
  [
    z.strictObject({ judgement: z.enum(['confirmed', 'wrong']), ...common }),
    z.strictObject({
      judgement: z.literal('corrected'),
      cause: named('service or node that caused it'),
      family: Family.optional(),
      force,
      ...common,
    }),
    z.strictObject({
      judgement: z.undefined().optional(),
      sequence,
      note: z.string('Give a judgement, or a note alone to amend the last one.').pipe(Text),
    }),
  ],
  'Choose confirmed, corrected or wrong.',
)

const SilenceRequest = z.strictObject({
  environment: named('environment'),
  component: named('service or node').refine(
    (name) => !name.includes('*'),
    'A silence takes one name, with no *. Patterns go in sentinel.mutes, in the configuration.',
  ),
  duration: Duration.refine(
    (ms) => ms > 0 && ms <= MAX_SILENCE_DAYS * 86_400_000,
    `A silence lasts more than 0s, and at most ${MAX_SILENCE_DAYS}d.`,
  ),
  reason: Text.optional(),
  force,
})

export function checked<Value>(contract: z.ZodType<Value>, body: unknown): Value {
  const { data, error } = contract.safeParse(body)
  if (!error) return data
  throw new BadFields(Object.fromEntries(error.issues.map(({ path, message }) => [path.join('.'), message])))
}

/** Anybody can send a header, so it counts only where the configuration says that a proxy sets it. */
export function userOf({ config }: ConsoleContext, { headers }: FastifyRequest): string | undefined {
  const name = config.console.userHeader && headers[config.console.userHeader]
  // Node reads a header's bytes as Latin-1, and proxies send names in UTF-8.
  return (
    Buffer.from(String(name ?? ''), 'latin1')
      .toString()
      .slice(0, MAX_USER_CHARACTERS) || undefined
  )
}

export async function findDiagnosis({ store }: ConsoleContext, id: string, sequence?: number): Promise<Diagnosis> {
  const diagnosis = await store.diagnoses.get(id, sequence)
  if (diagnosis) return diagnosis
  throw new NotFound(`there is no ${sequence === undefined ? '' : `diagnosis ${sequence} of `}incident ${id}`)
}

/** Stores the feedback first, so that it is not lost whatever becomes of the reflection. */
export async function acceptFeedback(
  context: ConsoleContext,
  request: FastifyRequest<ById>,
  questioning: Questioning,
): Promise<Feedback> {
  const { store, config } = context
  const { id } = request.params
  const { judgement, sequence, ...said } = checked(FeedbackRequest, request.body)
  const input = {
    ...said,
    confirm: judgement === 'confirmed',
    wrong: judgement === 'wrong',
    by: userOf(context, request),
  }
  const diagnosis = await findDiagnosis(context, id, sequence)
  const feedback = await recordFeedback(
    store,
    config,
    diagnosis,
    input,
    'force' in said && said.force ? 'none' : questioning,
  )
  await context.reflect(id)
  return feedback
}

export async function startSilence(
  context: ConsoleContext,
  request: FastifyRequest,
  questioning: Questioning,
): Promise<Silence> {
  const { store, config, now } = context
  const { environment, component, duration, reason, force } = checked(SilenceRequest, request.body)
  const environments = (await store.environments()).map((extent) => extent.environment)
  if (environments.length && !environments.includes(environment)) {
    throw new BadFields({ environment: `Choose one that has telemetry: ${environments.slice(0, 20).join(', ')}.` })
  }
  const names = await knownNames(store, environment)
  if (names.length > 0 && !force) checkName(component, names, questioning)

  const fromMs = now()
  const asked = { environment, component, reason: redactNote(reason, config), by: userOf(context, request) }
  // The id comes from the request and the time, so both requests of a double click write one row even if they race.
  const idAt = (atMs: number): string =>
    createHash('sha256')
      .update(JSON.stringify([asked, duration, Math.floor(atMs / REPEAT_MS)]))
      .digest('hex')
      .slice(0, 32)
  const repeated = (await store.silences.active(fromMs)).find(({ id }) =>
    [idAt(fromMs), idAt(fromMs - REPEAT_MS)].includes(id),
  )
  const silence: Silence = repeated ?? {
    schemaVersion: 1,
    id: idAt(fromMs),
    ...asked,
    fromMs,
    untilMs: fromMs + duration,
  }
  if (!repeated) await store.silences.put(silence)
  return silence
}

export function statusCodeOf(error: Error & { statusCode?: number }): number {
  if (error instanceof NotFound) return 404
  return error.statusCode ?? (error instanceof InputError ? 400 : 500)
}
