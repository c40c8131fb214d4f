import { best } from '../../analysis/collections.js'
import type { Candidate, CaseFile } from '../../schemas/case-file.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import type { Experience, Symptoms } from '../../schemas/experience.js'
import { type Entry, SAME_INCIDENT } from './entries.js'
import { PRECEDENT_ROLE, recurrence } from './symptoms.js'
import { percent } from './wording.js'

export interface Recurrence {
  past: Experience
  similarity: number
}

/** The confirmed incident of which this one is a repeat, if there is one that has not misled too often. */
export function recurrenceOf(scene: readonly Symptoms[], entries: readonly Entry[]): Recurrence | undefined {
  const repeats = entries.flatMap(({ incidents, weight }) => {
    const similarity = Math.max(...incidents.map((past) => recurrence(scene, past)))
    return similarity * weight < SAME_INCIDENT ? [] : { past: incidents[0], similarity }
  })
  return best(repeats, ({ similarity }) => similarity)
}

/** A cause may show no sign, as an uninstrumented database does. The repeat is then the only evidence against it. */
export function withSilentCause(caseFile: CaseFile, { past, similarity }: Recurrence): CaseFile {
  const { evidence, candidates, calls } = caseFile
  const { name } = past.cause
  const isService = calls.some(({ caller, callee }) => caller === name || callee === name)
  const holder = { component: name, ...(isService && { service: name }) }
  const fact: Evidence = {
    ...{
      id: `e${evidence.length + 1}`,
      modality: 'event',
      ...holder,
      role: PRECEDENT_ROLE,
      signal: `whatever caused incident ${past.incidentId}`,
    },
    text: `no clear sign of its own, but it caused incident ${past.incidentId}, whose symptoms were ${percent(similarity)} the same`,
    ...{ direction: 'up', shape: 'repeat', since: evidence[0]?.since ?? new Date(caseFile.scope.fromMs).toISOString() },
    ...{ baseline: 0, observed: Number(similarity.toFixed(2)), unit: '', strength: similarity, points: [] },
  }
  const candidate: Candidate = { ...holder, score: 0, evidence: [fact.id] }
  return { ...caseFile, evidence: [...evidence, fact], candidates: [...candidates, candidate] }
}
