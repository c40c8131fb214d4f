import type { Assessment } from '../../analysis/assess.js'
import { sumOf, unique } from '../../analysis/collections.js'
import type { Outline } from '../../analysis/series/outline.js'
import type { Step } from '../../schemas/diagnosis.js'

const MODALITIES = ['metric', 'log', 'trace'] as const
/** With fewer windows before the range than this, a baseline is little more than a guess. */
const THIN_HISTORY_WINDOWS = 3

export interface Windows {
  before: readonly Outline[]
  during: readonly Outline[]
}

/** The data that would have helped and was not there. */
export function missingData({ before, during }: Windows, { graph }: Assessment): string[] {
  const missing = MODALITIES.flatMap((modality) => {
    const count = (windows: readonly Outline[]): number => windows.filter(({ carries }) => carries[modality]).length
    if (count(during) === 0) return `no ${modality}s in this range`
    if (count(before) === 0) return `no ${modality}s from before this range, so its start served as their baseline`
    if (count(before) < THIN_HISTORY_WINDOWS) return `few ${modality}s from before this range to compare with`
    // Metrics may simply be scraped less often than windows close.
    const hasGaps = modality !== 'metric' && count(during) < 0.75 * during.length
    return hasGaps ? `${modality}s cover only ${count(during)} of this range's ${during.length} windows` : []
  })
  return graph.calls.length > 0
    ? missing
    : [...missing, 'no call graph, so causes and symptoms were told apart by size alone']
}

/** What may make this diagnosis differ from a replay of the same telemetry. */
export function degradations({ during }: Windows): string[] {
  const late = sumOf(during, (window) => window.lateRecords)
  const dropped = sumOf(during, (window) => window.droppedRecords)
  return [
    ...(late > 0 ? [`${late} records came after their windows had closed and were left out`] : []),
    ...(dropped > 0
      ? [`${dropped} records or rows were left out by limits.rowsPerWindow or limits.pendingRecords`]
      : []),
  ]
}

/** The ledger of what was looked at: every signal of every component, not a sample. */
export function coverageSteps({ scan }: Assessment): Step[] {
  return MODALITIES.map((modality) => {
    const examined = scan.examined.filter((signal) => signal.modality === modality)
    const moved = scan.deviations.filter(({ signal }) => signal.modality === modality).length
    const unjudged = scan.unjudged.filter((signal) => signal.modality === modality).length
    const components = unique(examined.map((signal) => signal.owner)).length
    const found = `${moved} of ${examined.length} signals of ${components} components left their baselines`
    const observation =
      examined.length + unjudged === 0
        ? 'there were none'
        : unjudged
          ? `${found}; ${unjudged} more had no baseline`
          : found
    return { agent: 'processor', action: `scan the ${modality}s`, observation }
  })
}
