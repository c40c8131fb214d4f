import { best } from '../collections.js'
import type { Scan } from '../deviations/scan.js'
import { compareText } from '../summaries/merge.js'
import type { CallGraph } from './call-graph.js'
import { weighChanges } from './changes.js'
import type { Layout } from './layout.js'
import { weighNodes } from './nodes.js'
import { gatherSigns } from './signs.js'
import { weighSurges } from './surges.js'
import { blameOf, combined, type Suspect } from './suspect.js'
import { explainSymptoms } from './symptoms.js'

function score(suspects: Iterable<Suspect>): void {
  for (const suspect of suspects) {
    suspect.signs.sort((a, b) => blameOf(b) - blameOf(a))
    suspect.score = combined(suspect.signs, blameOf)
    const isSymptom = suspect.score < 0.6 * combined(suspect.signs, (sign) => sign.trouble)
    suspect.explainedBy = isSymptom
      ? best(suspect.signs, (sign) => sign.trouble * sign.explained)?.explainedBy
      : undefined
  }
}

/** The suspects, the likeliest cause first. Names only settle exact ties. */
export function rank(scan: Scan, graph: CallGraph, layout: Layout): Suspect[] {
  const suspects = gatherSigns(scan)
  weighChanges(suspects, graph)
  explainSymptoms(suspects, graph)
  weighSurges(suspects, graph)
  score(suspects.values())
  weighNodes(suspects, layout)
  score(suspects.values())
  return [...suspects.values()]
    .filter((suspect) => suspect.score > 0)
    .sort((a, b) => b.score - a.score || compareText(a.name, b.name))
}
