import type { Diagnosis, Evidence } from '../schemas/diagnosis.js'
import type { KeyEvidence, Label } from './labels.js'

/** How many of the labelled points a diagnosis has. */
export interface Coverage {
  covered: number
  labelled: number
}

export function coverage<Point>(points: readonly Point[], isCovered: (point: Point) => boolean): Coverage {
  return { covered: points.filter(isCovered).length, labelled: points.length }
}

export function mentionsAny(text: string, keywords: readonly string[]): boolean {
  return keywords.some((keyword) => text.toLowerCase().includes(keyword.toLowerCase()))
}

/** What the first cause and the chain rest on. Evidence that is only listed earns nothing, or listing all would win. */
export function citedEvidence({
  causes,
  chain,
  evidence,
}: Pick<Diagnosis, 'causes' | 'chain' | 'evidence'>): Evidence[] {
  const ids = new Set([...causes.slice(0, 1), ...chain].flatMap((claim) => claim.evidence))
  return [...ids].flatMap((id) => evidence.find((fact) => fact.id === id) ?? [])
}

function shows(fact: Evidence, { keywords, component, modality }: KeyEvidence): boolean {
  return (
    (!component || component === fact.component || component === fact.service) &&
    (!modality || modality === fact.modality) &&
    mentionsAny([fact.signal, fact.role, fact.text, fact.sample ?? ''].join('\n'), keywords)
  )
}

export function scoreReasoning(label: Label, diagnosis?: Diagnosis): { evidence: Coverage; chain: Coverage } {
  const cited = diagnosis ? citedEvidence(diagnosis) : []
  const known = diagnosis ? [...diagnosis.causes, ...diagnosis.evidence] : []
  const isPartOf = (component: string, name: string): boolean =>
    component === name || known.some((item) => item.component === component && item.service === name)
  return {
    evidence: coverage(label.evidence, (point) => cited.some((fact) => shows(fact, point))),
    chain: coverage(label.chain, ({ stage, component }) =>
      (diagnosis?.chain ?? []).some((link) => link.stage === stage && isPartOf(link.component, component)),
    ),
  }
}
