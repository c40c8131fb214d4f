/** Says why an activity was given up on, or nothing if the error should end the investigation. */
export type ExplainFailure = (error: unknown) => string | undefined

/** The reason that an activity or a call to a model failed, under either engine. Any other error is thrown again. */
export function whyFailed(error: unknown, explainFailure?: ExplainFailure): string {
  const reason = error instanceof Error && error.name === 'ModelError' ? error.message : explainFailure?.(error)
  if (reason === undefined) throw error
  return reason
}
