import type { Experience } from './experience.js'
import type { OpenedCase, Standing, Turn, TurnResult } from './team.js'

/** 'open': all is done for now. 'model-due': a model should go over the incident. */
export type Progress = 'advanced' | 'model-due' | 'open' | 'over'

/** What the store says an incident needs. */
export interface Due {
  /** The sequence numbers of diagnoses that were stored but not published. */
  unpublished: number[]
  /** The sequence number of a diagnosis that is to be made, or else how things stand. */
  next: number | Exclude<Progress, 'advanced'>
}

/** What one piece of feedback taught. */
export interface Reflection {
  incidentId: string
  givenAtMs: number
  experience: Experience | null
}

/** All that workflows can do. Each is safe to repeat. Evidence stays in the store, and only its ids pass through these. */
export interface Activities {
  findDue(incidentId: string): Promise<Due>
  /** Makes and stores this diagnosis, if it is still due. It asks no model. Gives the sequence numbers to publish. */
  revise(incidentId: string, sequence: number): Promise<number[]>
  /** As `revise`, when that has been given up on. */
  reportFailure(incidentId: string, sequence: number, reason: string): Promise<number[]>
  publishDiagnosis(incidentId: string, sequence: number): Promise<void>
  /** Stores what the experts are to be shown. Null if no model is due. */
  openCase(incidentId: string): Promise<OpenedCase | null>
  /** One call to a model. It writes nothing. */
  takeExpertTurn(caseId: string, turn: Turn): Promise<TurnResult>
  /** Runs the tools that one round of turns called, and has the Reviewer check its claims. */
  recordTurns(caseId: string, round: number, results: TurnResult[]): Promise<Standing>
  /** Stores the case's verified claims as the model's opinion, for the next revision to weigh. */
  closeCase(caseId: string, trouble?: string): Promise<void>
  /** Null when the incident has no feedback that is still to be reflected on. */
  distilExperience(incidentId: string): Promise<Reflection | null>
  saveReflection(reflection: Reflection): Promise<void>
}
