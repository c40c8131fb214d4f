import { groupBy } from '../collections.js'
import { isDisturbed } from '../deviations/deviation.js'
import type { Pod, Topology } from '../entities/topology.js'
import type { Finding } from '../findings/rule.js'
import { anyOf } from '../statistics.js'

/** An entity with findings. */
export interface Suspect {
  id: string
  /** The most telling first, once ranked. */
  findings: Finding[]
  /** From 0 to 1: how strongly the findings point at it as a cause. */
  score: number
  /** The suspect that accounts for most of its trouble, if one does. */
  explainedBy?: string
  /** Set if users are harmed, and nothing connects it to that. */
  isUnconnected?: boolean
}

export const blameOf = (finding: Finding): number => finding.trouble * (1 - finding.explained)

/** Findings of one role mostly repeat each other, so only the strongest counts. Different roles corroborate. */
export function combined(findings: readonly Finding[], amount: (finding: Finding) => number): number {
  const byRole = groupBy(findings, (finding) => finding.deviation.signal.role)
  const strongest = [...byRole.values()]
    .map((same) => same.reduce((most, finding) => Math.max(most, amount(finding)), 0))
    .sort((a, b) => b - a)
  return anyOf(strongest.map((value, rank) => Math.min(1, value) / (rank + 1)))
}

export function explain(finding: Finding, share: number, by: string): void {
  if (share <= finding.explained) return
  finding.explained = share
  finding.explainedBy = by
}

/** The pods in which the suspect's main findings show. All of them, where its findings do not tell pods apart. */
export function troubledPods({ id, findings }: Pick<Suspect, 'id' | 'findings'>, topology: Topology): Pod[] {
  const worst = Math.max(...findings.map((finding) => finding.trouble))
  const troubled = new Set<string>()
  for (const { deviation } of findings.filter(({ trouble }) => trouble >= worst / 2)) {
    // A pod's votes for and against, so that one stray window does not condemn it.
    const votes = new Map<string, number>()
    for (const { instance, value } of deviation.stretch.flatMap((reading) => reading.pods ?? [])) {
      votes.set(instance, (votes.get(instance) ?? 0) + (isDisturbed(deviation, value) ? 1 : -1))
    }
    for (const [pod, balance] of votes) if (balance > 0) troubled.add(pod)
  }
  const all = topology.podsOf(id)
  const some = all.filter(({ name }) => name && troubled.has(name))
  return some.length > 0 ? some : all
}
