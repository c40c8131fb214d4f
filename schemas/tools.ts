import type { Evidence } from './diagnosis.js'

/** The answer to one call of a tool. */
export interface ToolResult {
  /** The call, as in `get_series(service="cart", role="cpu")`. */
  query: string
  /** All of the result, for a model to read. Each fact begins with its id in brackets. */
  text: string
  /** The facts in `text`, each with its `query`. A fact has the same id whichever call finds it. */
  evidence: Evidence[]
  /** The live sources that failed, and why. */
  degraded: string[]
  /** Why the call was refused. `text` says the same. */
  error?: string
}

/** Whether a fact shows nothing wrong: a signal at its usual level, or an object with no sign of trouble. */
export const isNormal = ({ strength }: Pick<Evidence, 'strength'>): boolean => strength === 0
