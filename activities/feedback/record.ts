import { unique } from '../../analysis/collections.js'
import { redactNote } from '../../analysis/redaction/note.js'
import type { Config } from '../../schemas/config/config.js'
import { blamed, type Diagnosis, type Family, ownerOf, withoutCorrection } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { parseTime } from '../../schemas/exact-time.js'
import type { Feedback } from '../../schemas/feedback.js'
import type { Store } from '../../store/store.js'
import { applyFeedback } from './correction.js'
import { checkName, knownNames, mentionedNames, type Questioning } from './names.js'
import { disagreementIn } from './track-record.js'

const MAX_EARLIER_ONSET_MS = 86_400_000

/** What a person says of a diagnosis, in the console or on the command line. A note alone amends the last verdict. */
export interface FeedbackInput {
  confirm?: boolean
  cause?: string
  family?: Family
  wrong?: boolean
  started?: string
  note?: string
  by?: string
}

type Judgement = Pick<Feedback, 'judgement' | 'cause' | 'sequence'>

function judge(diagnosis: Diagnosis, input: FeedbackInput, earlier?: Feedback): Judgement {
  const { incidentId, sequence, causes } = diagnosis
  if (input.wrong) return { judgement: 'wrong', sequence }
  const family = input.family ?? 'unknown'
  const component = input.cause?.trim()
  // A pod stands for its service, since the next incident will be on another pod.
  if (component) {
    return {
      judgement: 'corrected',
      sequence,
      cause: { name: ownerOf(component, withoutCorrection(diagnosis)), family },
    }
  }
  if (!input.confirm && !input.family) {
    if (!earlier) throw new InputError(`${incidentId} has no verdict to add a note to; confirm or correct it`)
    return { judgement: earlier.judgement, sequence: earlier.sequence, cause: earlier.cause }
  }
  const [first] = causes
  if (!first) throw new InputError(`${incidentId} names no cause; give the real one as a correction`)
  const name = blamed(first)
  if (!input.confirm) return { judgement: 'corrected', sequence, cause: { name, family } }
  // Confirming a corrected diagnosis confirms the correction.
  if (earlier && diagnosis.correction && earlier.cause?.name === name) return judge(diagnosis, {}, earlier)
  return { judgement: 'confirmed', sequence, cause: { name, family: first.family } }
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

/** Stores the feedback and applies it to the incident. While the cause stays the same, so do its note and onset. */
export async function recordFeedback(
  store: Store,
  config: Config,
  diagnosis: Diagnosis,
  input: FeedbackInput,
  questioning: Questioning,
): Promise<Feedback> {
  const { incidentId, environment } = diagnosis
  const earlier = await store.knowledge.feedback(incidentId)
  const { judgement, sequence, cause } = judge(diagnosis, input, earlier)
  if (cause && input.cause) {
    checkName(
      cause.name,
      unique([...mentionedNames(diagnosis), ...(await knownNames(store, environment))]),
      questioning,
    )
  }
  const kept = earlier?.cause?.name === cause?.name && (cause || earlier?.sequence === sequence) ? earlier : undefined
  const { started, note, by } = input
  const seen = (await store.diagnoses.history(incidentId)).filter((one) => one.sequence <= sequence)
  const feedback: Feedback = {
    schemaVersion: 1,
    incidentId,
    sequence,
    // Later than what it replaces, even if another machine's clock is ahead.
    givenAtMs: Math.max(Date.now(), (earlier?.givenAtMs ?? 0) + 1),
    judgement,
    cause,
    startedAtMs: started === undefined ? kept?.startedAtMs : onsetOf(diagnosis, started, config.input.timezone),
    note: note === undefined ? kept?.note : redactNote(note, config),
    by,
    disagreement: disagreementIn(seen, cause),
  }
  await store.knowledge.putFeedback(feedback)
  await applyFeedback(store, incidentId)
  return feedback
}
