import type { Modality } from '../../schemas/diagnosis.js'
import type { WindowSummary } from '../../schemas/summary.js'

type Kept = 'startMs' | 'endMs' | 'placements' | 'events' | 'lateRecords' | 'droppedRecords'

/** What is still needed of a window once its readings have been taken. */
export interface Outline extends Pick<WindowSummary, Kept> {
  carries: Record<Modality, boolean>
}

export function outlineOf(window: WindowSummary): Outline {
  const { startMs, endMs, placements, events, lateRecords, droppedRecords, metrics, operations, logs } = window
  const carries = {
    metric: metrics.length > 0,
    trace: operations.length > 0,
    log: logs.length > 0,
    event: events.length > 0,
  }
  return { startMs, endMs, placements, events, lateRecords, droppedRecords, carries }
}
