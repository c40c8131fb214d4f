import { blamed, type Diagnosis, type Recollection, type Verdict } from '../schemas/diagnosis.js'

export const isoTime = (ms: number): string => new Date(ms).toISOString()

/** The service or node that a verdict blames first, or '' for none. */
export function firstBlamed({ causes: [first] }: Verdict): string {
  return first ? blamed(first) : ''
}

function sameAnswer(a: Verdict, b: Verdict): boolean {
  return a.status === b.status && firstBlamed(a) === firstBlamed(b) && a.causes[0]?.family === b.causes[0]?.family
}

type Subject = Pick<Diagnosis, 'incidentId' | 'queryId' | 'environment' | 'asOf' | 'detectedAt'>

/** The diagnosis that follows `previous`. It is a new revision only if the answer has changed. */
export function nextDiagnosis(
  previous: Diagnosis | null,
  subject: Subject,
  verdict: Verdict,
  { precedents, steps, degraded = [] }: Recollection,
): Diagnosis {
  const revisions = previous?.revisions ?? []
  const unchanged = previous && sameAnswer(previous, verdict)
  return {
    schemaVersion: 1,
    ...subject,
    sequence: (previous?.sequence ?? 0) + 1,
    ...verdict,
    degraded: [...verdict.degraded, ...degraded],
    steps: [...verdict.steps, ...steps],
    revisions: unchanged ? revisions : [...revisions, { asOf: subject.asOf, cause: firstBlamed(verdict) }],
    precedents,
  }
}
