import { unique } from '../../analysis/collections.js'
import { redactNote } from '../../analysis/redaction/note.js'
import type { Config } from '../../schemas/config/config.js'
import { blamed, type Diagnosis, type Family } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { parseTime } from '../../schemas/exact-time.js'
import type { Feedback } from '../../schemas/feedback.js'
import type { Store } from '../../store/store.js'

const MAX_EARLIER_ONSET_MS = 86_400_000

/** What a person says of a diagnosis, in the console or on the command line. */
export interface Answer {
  confirm?: boolean
  cause?: string
  family?: Family
  wrong?: boolean
  started?: string
  note?: string
}

/** Every service and node in a diagnosis, its causes first. */
export function mentionedNames({ causes, evidence, calls }: Diagnosis): string[] {
  return unique([...[...causes, ...evidence].map(blamed), ...calls.flatMap((call) => [call.caller, call.callee])])
}

function judge({ incidentId, causes, evidence }: Diagnosis, answer: Answer): Pick<Feedback, 'judgement' | 'cause'> {
  if (answer.wrong) return { judgement: 'wrong' }
  const family = answer.family ?? 'unknown'
  const component = answer.cause?.trim()
  if (component) {
    // A pod stands for its service, since the next incident will be on another pod.
    const name = blamed([...causes, ...evidence].find((item) => item.component === component) ?? { component })
    return { judgement: 'corrected', cause: { name, family } }
  }
  const [first] = causes
  if (!first) throw new InputError(`${incidentId} names no cause; give the real one as a correction`)
  if (answer.confirm) return { judgement: 'confirmed', cause: { name: blamed(first), family: first.family } }
  return { judgement: 'corrected', cause: { name: blamed(first), family } }
}

/** A slip in the date would teach a false onset, and keep the wrong windows out of later baselines. */
function onsetOf({ asOf, startedAt }: Diagnosis, started: string, zone?: string): number {
  const ms = parseTime('--started', started, zone)
  if (ms <= Date.parse(asOf) && ms >= Date.parse(startedAt) - MAX_EARLIER_ONSET_MS) return ms
  throw new InputError(
    `--started ${new Date(ms).toISOString()} is not within this incident: give a time up to ${asOf}, ` +
      `and at most a day before ${startedAt}`,
  )
}

export async function recordFeedback(
  store: Store,
  config: Config,
  diagnosis: Diagnosis,
  answer: Answer,
): Promise<Feedback> {
  const { incidentId, sequence } = diagnosis
  const earlier = await store.knowledge.feedback(incidentId)
  const feedback: Feedback = {
    schemaVersion: 1,
    incidentId,
    sequence,
    // Later than what it replaces, even if another machine's clock is ahead.
    givenAtMs: Math.max(Date.now(), (earlier?.givenAtMs ?? 0) + 1),
    ...judge(diagnosis, answer),
    startedAtMs: answer.started === undefined ? undefined : onsetOf(diagnosis, answer.started, config.input.timezone),
    note: redactNote(answer.note, config),
  }
  await store.knowledge.putFeedback(feedback)
  return feedback
}
