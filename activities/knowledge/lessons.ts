import { best } from '../../analysis/collections.js'
import type { Candidate, CaseFile, OnsetFinding, TypeFinding } from '../../schemas/case-file.js'
import { blamed, type Step } from '../../schemas/diagnosis.js'
import type { Experience, Lesson, Symptoms } from '../../schemas/experience.js'
import { cited } from '../agents/citations.js'
import { doubtedAmong, IDENTICAL } from './doubt.js'
import { type Entry, entriesOf, SAME_INCIDENT, SAME_SYMPTOMS } from './entries.js'
import { recurrenceOf } from './recurrence.js'
import { reweigh } from './reweigh.js'
import { likeness, recurrence, sceneOf } from './symptoms.js'
import { describeEntry } from './wording.js'

const TAUGHT_CANDIDATES = 5

/** The entry whose symptoms these are. One that has misled must fit better, and in the end no longer applies. */
function entryFor(expert: 'diagnoser' | 'onset', now: Symptoms, experience: readonly Experience[]): Entry | undefined {
  const fit = ({ symptoms }: Experience): number => likeness(now, symptoms)
  const force = ({ incidents, weight }: Entry): number => weight * Math.max(...incidents.map(fit))
  const entries = entriesOf(expert, experience, (past) => fit(past) >= SAME_SYMPTOMS)
  return best(
    entries.filter((entry) => force(entry) > SAME_SYMPTOMS / 2),
    force,
  )
}

function failureOf({ cause: { family, type } }: Experience): Lesson['failure'] {
  return { family, type: type ?? `${family} fault` }
}

function taughtBy(entry: Entry): Pick<Lesson, 'incidentId' | 'text'> {
  const [{ incidentId }] = entry.incidents
  return { incidentId, text: `In ${incidentId}: ${describeEntry(entry)}` }
}

function lessonsFor(
  candidate: Candidate,
  now: Symptoms,
  caseFile: CaseFile,
  experience: readonly Experience[],
): Lesson[] {
  const { component } = candidate
  const [type, onset] = [entryFor('diagnoser', now, experience), entryFor('onset', now, experience)]
  // An onset that was right is the rule's own, and no reason to depart from the rule.
  const isCorrected = onset?.incidents.some((past) => past.onset?.corrected)
  const sign = cited(caseFile, candidate.evidence).find(
    ({ role, direction }) => `${role} ${direction}` === onset?.answer,
  )
  return [
    ...(type ? [{ component, ...taughtBy(type), failure: failureOf(type.incidents[0]) }] : []),
    ...(onset && isCorrected && sign ? [{ component, ...taughtBy(onset), onset: sign.id }] : []),
  ]
}

function withDoubt(caseFile: CaseFile, past: Experience | undefined): CaseFile {
  if (!past) return caseFile
  const observation = `In ${past.incidentId}, which was much like this, a person named ${past.cause.name} against clear evidence. That is followed once a second incident agrees.`
  return {
    ...caseFile,
    steps: [...caseFile.steps, { agent: 'memory', action: 'hold back a lone correction', observation }],
  }
}

/** The case as experience sees it: its candidates weighed again, and lessons for the experts. */
export function withExperience(gathered: CaseFile, learned: readonly Experience[]): CaseFile {
  // An incident is never its own precedent.
  const others = learned.filter(({ incidentId }) => incidentId !== gathered.scope.incidentId)
  if (!others.length) return gathered
  const scene = sceneOf(gathered)
  const doubted = doubtedAmong(others).filter((past) => recurrence(scene, past) < IDENTICAL)
  const experience = others.filter((past) => !doubted.includes(past))
  const entries = entriesOf('detective', experience)
  const repeat = recurrenceOf(scene, entries)
  const caseFile = reweigh(
    withDoubt(
      gathered,
      doubted.find((past) => recurrence(scene, past) >= SAME_INCIDENT),
    ),
    scene,
    entries,
    repeat,
  )
  const lessons = caseFile.candidates.slice(0, TAUGHT_CANDIDATES).flatMap((candidate): Lesson[] => {
    const now = scene.find(({ suspect }) => suspect === blamed(candidate))
    if (now) return lessonsFor(candidate, now, caseFile, experience)
    if (!repeat || repeat.past.cause.family === 'unknown') return []
    const { cause, incidentId } = repeat.past
    const text = `In ${incidentId}: ${cause.name} showed no sign, and the failure was of the ${cause.family} family.`
    return [{ component: candidate.component, incidentId, text, failure: failureOf(repeat.past) }]
  })
  return lessons.length ? { ...caseFile, lessons } : caseFile
}

const follow = (agent: string, { component, incidentId, text }: Lesson): Step => ({
  agent,
  action: `follow experience for ${component}`,
  observation: text,
  ...(incidentId && { lesson: { component, incidentId } }),
})

/** The Failure Diagnoser's finding, with the family that people gave to the same symptoms before. */
export function typesByExperience({ lessons = [] }: CaseFile, finding: TypeFinding): TypeFinding {
  const steps = [...finding.steps]
  const types = finding.types.map((found) => {
    const lesson = lessons.find(({ component, failure }) => component === found.component && failure)
    if (!lesson?.failure || lesson.failure.family === found.family) return found
    steps.push(follow('diagnoser', lesson))
    return { ...found, ...lesson.failure }
  })
  return { types, steps }
}

/** The Anomaly Sentinel's finding, dated by the sign that marked the true onset of the same symptoms before. */
export function onsetsByExperience(caseFile: CaseFile, finding: OnsetFinding): OnsetFinding {
  const steps = [...finding.steps]
  const onsets = finding.onsets.map((found) => {
    const lesson = caseFile.lessons?.find(({ component, onset }) => component === found.component && onset)
    const [sign] = cited(caseFile, [lesson?.onset ?? ''])
    if (!lesson || !sign || sign.since === found.startedAt) return found
    steps.push(follow('onset', lesson))
    return { ...found, startedAt: sign.since, evidence: [sign.id] }
  })
  return { onsets, steps }
}
