import type { WindowSummary } from '../../schemas/summary.js'

/** Each of these spans is so many windows, or so long, whichever is more. */
const SPANS = {
  /** How far back a new fault is looked for. */
  focus: { windows: 4, ms: 30_000 },
  /** A signal with less history is warming up, and raises an alarm only where the harm is plain. */
  warmUp: { windows: 4, ms: 240_000 },
  /** An incident resolves after this much calm. */
  calm: { windows: 2, ms: 20_000 },
  /** Suspects whose troubles begin this close together share an incident. */
  together: { windows: 3, ms: 30_000 },
}

export const spanMs = (
  name: keyof typeof SPANS,
  { startMs, endMs }: Pick<WindowSummary, 'startMs' | 'endMs'>,
): number => Math.max(SPANS[name].ms, SPANS[name].windows * (endMs - startMs))
