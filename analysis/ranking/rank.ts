import { best } from '../collections.js'
import type { Scan } from '../deviations/scan.js'
import { compareText } from '../summaries/merge.js'
import type { CallGraph } from './call-graph.js'
import { gatherSigns } from './signs.js'
import { blameOf, combined, type Suspect } from './suspect.js'
import { explainSymptoms } from './symptoms.js'

/** The suspects, the likeliest cause first. */
export function rank(scan: Scan, graph: CallGraph): Suspect[] {
  const suspects = gatherSigns(scan)
  explainSymptoms(suspects, graph)
  for (const suspect of suspects.values()) {
    suspect.signs.sort((a, b) => blameOf(b) - blameOf(a) || compareText(a.deviation.signal.key, b.deviation.signal.key))
    suspect.score = combined(suspect.signs, blameOf)
    if (suspect.score < combined(suspect.signs, (sign) => sign.trouble) / 2) {
      suspect.explainedBy = best(suspect.signs, (sign) => sign.trouble * sign.explained)?.explainedBy
    }
  }
  return [...suspects.values()].sort((a, b) => b.score - a.score || compareText(a.name, b.name))
}
