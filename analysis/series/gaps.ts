import type { Modality } from '../../schemas/diagnosis.js'
import type { Outline } from './outline.js'

/** A silence up to this long is only the time between two scrapes or two requests. */
const LONGEST_PAUSE_MS = 60_000

/** For each kind of signal, since when it had been arriving without a gap by `untilMs`. */
export function collectedSince(windows: readonly Outline[], untilMs: number): Record<Modality, number> {
  const earlier = windows.filter(({ endMs }) => endMs <= untilMs).reverse()
  const since = (modality: Modality): number => {
    let sinceMs = untilMs
    for (const window of earlier.filter(({ carries }) => carries[modality])) {
      if (sinceMs - window.endMs > Math.max(LONGEST_PAUSE_MS, window.endMs - window.startMs)) break
      sinceMs = window.startMs
    }
    return sinceMs
  }
  return { metric: since('metric'), trace: since('trace'), log: since('log'), event: since('event') }
}
