// Signals have no payload. They only say that the store has changed, so their order and repeats do not matter.
export const INCIDENT_CHANGED = 'incidentChanged'
export const FEEDBACK_GIVEN = 'feedbackGiven'
/** A replay has no more telemetry, so the workflow may end although its incident is open. */
export const INPUT_ENDED = 'inputEnded'

export interface InvestigationInput {
  incidentId: string
  /** Carried from one run to the next by continue-as-new. */
  inputEnded?: boolean
}
