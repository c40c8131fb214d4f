import type { Candidate, CaseFile } from '../../schemas/case-file.js'
import { blamed } from '../../schemas/diagnosis.js'
import type { Symptoms } from '../../schemas/experience.js'
import type { Entry } from './entries.js'
import { type Recurrence, withSilentCause } from './recurrence.js'
import { type Resemblance, resemblanceOf } from './resemblance.js'
import { percent } from './wording.js'

/** How far a repeated cause is put ahead. Against the evidence, it leads by too little to be stated as sure. */
const LEAD = { plausible: 1.25, implausible: 1.05 }
/** Of its best rival's score. */
const PLAUSIBLE_SHARE = 0.5
const EXPLAINED_CANDIDATES = 3

function explain(name: string, { cause, bystander, factor }: Resemblance): string[] {
  const match = factor > 1 ? cause : bystander
  if (!match || factor.toFixed(1) === '1.0') return []
  const role = factor > 1 ? 'the cause of' : 'a bystander in'
  return [
    `${name} × ${factor.toFixed(1)}: ${percent(match.likeness)} like ${match.name}, ${role} ${match.past.incidentId}.`,
  ]
}

function putFirst(candidates: Candidate[], name: string): Candidate[] {
  const rival = Math.max(0, ...candidates.filter((other) => blamed(other) !== name).map(({ score }) => score))
  const lifted = (score: number): number =>
    Math.max(score, rival * (score >= PLAUSIBLE_SHARE * rival ? LEAD.plausible : LEAD.implausible))
  return candidates.map((one) => (blamed(one) === name ? { ...one, score: lifted(one.score) } : one))
}

/** Experience moves suspicion from one candidate to another. It adds none, so faint signs stay faint. */
function settle(candidates: Candidate[], highest: number): Candidate[] {
  const ranked = candidates.toSorted((a, b) => b.score - a.score)
  const scale = Math.min(1, highest / (ranked[0]?.score ?? highest))
  return ranked.map(({ explainedBy, ...candidate }, place) => ({
    ...candidate,
    score: candidate.score * scale,
    ...(explainedBy && place > 0 && { explainedBy }),
  }))
}

/** The Root Detective's experience: what looks like a past cause gains, and what looks like a past bystander loses. */
export function reweigh(
  gathered: CaseFile,
  scene: readonly Symptoms[],
  entries: readonly Entry[],
  repeat?: Recurrence,
): CaseFile {
  const isSilent = repeat && !gathered.candidates.some((candidate) => blamed(candidate) === repeat.past.cause.name)
  const caseFile = isSilent ? withSilentCause(gathered, repeat) : gathered
  const said: string[] = []
  let candidates = caseFile.candidates.map((candidate, place) => {
    const symptoms = scene.find(({ suspect }) => suspect === blamed(candidate))
    if (!symptoms) return candidate
    const resemblance = resemblanceOf(symptoms, entries)
    const score = candidate.score * resemblance.factor
    const overtakes = score > (caseFile.candidates[0]?.score ?? 0) / 2
    if (place < EXPLAINED_CANDIDATES || overtakes) said.push(...explain(symptoms.suspect, resemblance))
    return { ...candidate, score }
  })
  if (repeat) {
    const { incidentId, cause } = repeat.past
    candidates = putFirst(candidates, cause.name)
    said.push(`It repeats ${incidentId} (${percent(repeat.similarity)} the same), which ${cause.name} caused.`)
  }
  if (!said.length) return gathered
  const step = { agent: 'memory', action: 'weigh the suspects by experience', observation: said.join(' ') }
  return {
    ...caseFile,
    candidates: settle(candidates, gathered.candidates[0]?.score ?? 0),
    steps: [...caseFile.steps, step],
  }
}
