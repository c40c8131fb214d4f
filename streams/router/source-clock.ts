/** How far ahead of its message's timestamp a record may be dated. */
export const MAX_SKEW_MS = 5 * 60_000
/** Twice the coarsest resolution that Faultline reads, so a longer gap is not merely the next reading. */
const MAX_STEP_MS = 10 * 60_000

export interface ClockState {
  /** The highest event time that is believed; 0 before the first. */
  clockMs: number
  /** The far side of a jump that no second message has confirmed; 0 for none. */
  claimedMs: number
  /** The wall time at which either last moved. */
  reachedAtMs: number
}

/** The unbroken run of times around the median, which leaves out the odd misdated record. */
function mainRun(timesMs: number[]): { fromMs: number; toMs: number } {
  let fromMs = Number.POSITIVE_INFINITY
  let toMs = 0
  for (const timeMs of timesMs) {
    fromMs = Math.min(fromMs, timeMs)
    toMs = Math.max(toMs, timeMs)
  }
  if (toMs - fromMs <= MAX_STEP_MS) return { fromMs: Math.floor(fromMs), toMs: Math.floor(toMs) }
  const sorted = Float64Array.from(timesMs).sort()
  const middle = (sorted.length - 1) >> 1
  const reach = (step: 1 | -1): number => {
    let at = middle
    while (Math.abs((sorted[at + step] ?? Number.NaN) - (sorted[at] ?? 0)) <= MAX_STEP_MS) at += step
    return Math.floor(sorted[at] ?? 0)
  }
  return { fromMs: reach(-1), toMs: reach(1) }
}

/** The clock after a message with these event times. It never passes the message's own timestamp. */
export function afterRecords(state: ClockState, timesMs: number[], arrivedAtMs: number): ClockState {
  if (timesMs.length === 0) return state
  const run = mainRun(timesMs)
  const toMs = Math.min(run.toMs, arrivedAtMs)
  if (toMs <= state.clockMs) return { ...state, claimedMs: 0 }
  const agrees = toMs > state.clockMs + MAX_STEP_MS
  const baseMs = Math.max(state.clockMs, agrees ? Math.min(state.claimedMs, toMs) : 0)
  const believed = baseMs === 0 || run.fromMs <= baseMs + MAX_STEP_MS || toMs >= arrivedAtMs - MAX_STEP_MS
  return { clockMs: believed ? toMs : baseMs, claimedMs: believed ? 0 : toMs, reachedAtMs: arrivedAtMs }
}

/** The clock after a time that needs no second opinion: a sender's mark, or a jump that nothing followed. */
export function advancedTo(state: ClockState, clockMs: number, reachedAtMs: number): ClockState {
  return clockMs > state.clockMs ? { clockMs, claimedMs: 0, reachedAtMs } : state
}
