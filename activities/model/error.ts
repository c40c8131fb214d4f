/** The call gave no reply. An invalid reply is not an error. */
export class ModelError extends Error {
  override readonly name = 'ModelError'

  constructor(
    message: string,
    readonly retryable = false,
    /** The wait that the server asked for. */
    readonly retryAfterMs?: number,
  ) {
    super(message)
  }
}

export class ModelTimeout extends ModelError {}

/** The prompt does not fit the model's context. A shorter one may. */
export class ContextExceeded extends ModelError {}
