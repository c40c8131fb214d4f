import { best } from '../../analysis/collections.js'
import { blamed, type Diagnosis } from '../../schemas/diagnosis.js'
import { type Experience, MAX_BYSTANDERS } from '../../schemas/experience.js'
import type { Feedback } from '../../schemas/feedback.js'
import { messagesAt, ownSigns, PRECEDENT_ROLE, sceneOf, symptomsAt } from '../knowledge/symptoms.js'

/** An onset this near to the true one is right. */
const ONSET_TOLERANCE_MS = 60_000

/** The cause's sign that marked the onset: at the time that the person gave, or else at the one that they let stand. */
function onsetOf(diagnosis: Diagnosis, name: string, statedMs?: number): Experience['onset'] {
  const [first] = diagnosis.causes
  const isBlamed = first !== undefined && blamed(first) === name
  const startedMs = statedMs ?? (isBlamed ? Date.parse(diagnosis.startedAt) : Number.NaN)
  const isNear = (time: string): boolean => Math.abs(Date.parse(time) - startedMs) <= ONSET_TOLERANCE_MS
  const near = diagnosis.evidence.filter(
    (fact) => blamed(fact) === name && !fact.query && fact.role !== PRECEDENT_ROLE && isNear(fact.since),
  )
  const sign = near.find(({ since }) => since === diagnosis.startedAt) ?? best(near, ({ strength }) => strength)
  return sign && { role: sign.role, direction: sign.direction, corrected: !isNear(diagnosis.startedAt) && isBlamed }
}

/** Nothing is learned unless a person has said what the cause was. `latest` may know more of how long it lasted. */
export function distil(judged: Diagnosis, feedback: Feedback, latest = judged): Experience | null {
  const { cause, note, givenAtMs, startedAtMs } = feedback
  if (!cause) return null
  const [first] = judged.causes
  const said = first && blamed(first)
  const isRight = said === cause.name
  const hasFamily = isRight && first?.family === cause.family
  const datedMs = Date.parse(judged.startedAt)
  const isMistimed = Math.abs(datedMs - (startedAtMs ?? Number.NaN)) > ONSET_TOLERANCE_MS
  const cited = judged.precedents.map(({ incidentId }) => incidentId)
  const scene = sceneOf(judged)
  return {
    schemaVersion: 1,
    incidentId: judged.incidentId,
    environment: judged.environment,
    learnedAtMs: givenAtMs,
    troubled: {
      // Signs can come before the time that a person gives, and those windows were not normal either.
      fromMs: isRight ? Math.min(datedMs, startedAtMs ?? datedMs) : (startedAtMs ?? datedMs),
      toMs: Math.max(Date.parse(latest.asOf), Date.parse(latest.resolvedAt ?? latest.asOf)),
    },
    cause: { ...cause, ...(hasFamily && { type: first.type }) },
    symptoms: symptomsAt(cause.name, judged),
    messages: messagesAt(cause.name, judged),
    bystanders: scene
      .filter(({ suspect }) => suspect !== cause.name)
      .slice(0, MAX_BYSTANDERS)
      .map((symptoms) => ({ ...symptoms, signs: ownSigns(symptoms) })),
    firstSuspect: scene[0]?.suspect ?? '',
    confidence: first?.confidence,
    mistaken: isRight ? undefined : said,
    onset: onsetOf(judged, cause.name, startedAtMs),
    misledBy: {
      detective: isRight ? [] : cited,
      diagnoser: isRight && !hasFamily && cause.family !== 'unknown' ? cited : [],
      onset: isRight && isMistimed ? cited : [],
    },
    note,
  }
}
