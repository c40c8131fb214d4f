import type { Assessment } from '../../analysis/assess.js'
import { sumOf, unique } from '../../analysis/collections.js'
import type { Context } from '../../analysis/signals/roles.js'
import type { Scope } from '../../schemas/case-file.js'
import type { Step } from '../../schemas/diagnosis.js'
import type { Reading } from '../../schemas/series.js'
import type { Telemetry } from '../series.js'

const MODALITIES = ['metric', 'log', 'trace'] as const
/** With fewer windows before the range than this, a baseline is little more than a guess. */
const THIN_HISTORY_WINDOWS = 3

/** The data that would have helped and was not there. */
export function missingData(
  { history, knownGood }: Telemetry,
  { fromMs }: Scope,
  { topology, scan }: Assessment,
): string[] {
  // A snapshot of a cluster needs no baseline.
  if (scan.examined.length === 0 && scan.deviations.some(({ latest }) => latest.fault)) return []
  const isDuring = ({ endMs }: Reading): boolean => endMs > fromMs
  const windows = history.windows().filter(isDuring).length
  const missing = MODALITIES.flatMap((modality) => {
    const during = history.windows(modality).filter(isDuring).length
    const before = knownGood.windows(modality).length + history.windows(modality).length - during
    if (during === 0) return `no ${modality}s in this range`
    if (before === 0) return `no ${modality}s from before this range, so its start served as their baseline`
    if (before < THIN_HISTORY_WINDOWS) return `few ${modality}s from before this range to compare with`
    // Metrics may simply be scraped less often than windows close.
    const hasGaps = modality !== 'metric' && during < 0.75 * windows
    return hasGaps ? `${modality}s cover only ${during} of this range's ${windows} windows` : []
  })
  return topology.calls.calls.length > 0
    ? missing
    : [...missing, 'no call graph, so causes and symptoms were told apart by size alone']
}

/** What may make this diagnosis differ from a replay of the same telemetry. */
export function degradations({ history }: Telemetry, { fromMs }: Scope): string[] {
  const total = (role: Context): number => {
    const readings = history.series.find(({ signal }) => signal.role === role)?.readings ?? []
    return sumOf(readings, ({ endMs, value }) => (endMs > fromMs ? value : 0))
  }
  const [late, dropped] = [total('late-records'), total('dropped-records')]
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
    const components = unique(examined.map((signal) => signal.entity)).length
    const found = `${moved} of ${examined.length} signals of ${components} components left their baselines`
    const observation =
      examined.length + unjudged === 0
        ? 'there were none'
        : unjudged
          ? `${found}; ${unjudged} more had no baseline`
          : found
    return {
      agent: 'processor',
      action: `scan the ${modality}s`,
      observation,
      scan: { modality, signals: examined.length + unjudged },
    }
  })
}
