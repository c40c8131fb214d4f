import type { CaseFile, Findings, OnsetFinding, RootFinding, TypeFinding } from './case-file.js'
import type { Diagnosis, Precedent, Step, Verdict } from './diagnosis.js'
import type { Experience } from './experience.js'
import type { Incident } from './incident.js'
import type { SopActivities } from './sop-flow.js'
import type { Brief, Contribution, Opinion, Team, Turn } from './team.js'

/** What the store knows of an investigation. */
export interface InvestigationState {
  /** Null for a range that `diagnose` explained, which no sentinel watches. */
  incident: Incident | null
  latest: Diagnosis | null
  /** The sequence numbers of diagnoses that were stored but not published. */
  unpublished: number[]
  /** The services and nodes that people have said were not the cause. */
  dismissed: string[]
  opinion: Opinion | null
  /** Null if no model is named. */
  team: Team | null
}

export interface Recollection {
  precedents: Precedent[]
  steps: Step[]
  degraded?: string[]
}

/** What one piece of feedback taught. */
export interface Reflection {
  incidentId: string
  givenAtMs: number
  experience: Experience | null
}

/** All that workflows can do. Each is safe to repeat, and takes and gives only bounded JSON. */
export interface Activities extends SopActivities {
  loadInvestigation(incidentId: string): Promise<InvestigationState>
  gatherEvidence(incident: Incident, asOfMs: number): Promise<CaseFile>
  findOnset(caseFile: CaseFile): Promise<OnsetFinding>
  findTypes(caseFile: CaseFile): Promise<TypeFinding>
  findRoots(caseFile: CaseFile): Promise<RootFinding>
  review(caseFile: CaseFile, findings: Findings): Promise<Verdict>
  /** At most one call to a model. */
  takeTurn(brief: Brief, turn: Turn): Promise<Contribution>
  saveOpinion(incidentId: string, opinion: Opinion): Promise<void>
  /** As `review`, with those of the opinion's claims that still hold. */
  weighOpinion(brief: Brief, opinion: Opinion): Promise<Verdict>
  recallPrecedents(incidentId: string, verdict: Verdict): Promise<Recollection>
  saveDiagnosis(diagnosis: Diagnosis): Promise<void>
  publishDiagnosis(incidentId: string, sequence: number): Promise<void>
  /** Null when the incident has no feedback that is still to be reflected on. */
  distilExperience(incidentId: string): Promise<Reflection | null>
  saveReflection(reflection: Reflection): Promise<void>
}
