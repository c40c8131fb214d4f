// Signals carry nothing: they only say that the store has news, so neither their order nor a repeat matters.
export const INCIDENT_CHANGED = 'incidentChanged'
export const FEEDBACK_GIVEN = 'feedbackGiven'
/** A replay has no more telemetry, so the workflow may end although its incident is open. */
export const INPUT_ENDED = 'inputEnded'

export interface InvestigationInput {
  incidentId: string
  /** Carried from one run to the next by continue-as-new. */
  inputEnded?: boolean
}
