import type { CaseFile, Findings } from '../../schemas/case-file.js'
import type { Verdict } from '../../schemas/diagnosis.js'

export function review(caseFile: CaseFile, { onset, root }: Findings): Verdict {
  const { scope, candidates: _, ...facts } = caseFile
  const causes = root.roots.map((cause) => ({ ...cause, family: 'unknown' as const, type: 'unknown' }))
  return {
    ...facts,
    status: causes.length > 0 ? 'diagnosed' : 'inconclusive',
    startedAt: onset.onsets[0]?.startedAt ?? new Date(scope.fromMs).toISOString(),
    summary: `${causes[0]?.component ?? 'Nothing'} stands out.`,
    reasoner: 'rules',
    causes,
    chain: [],
    ruledOut: root.ruledOut,
  }
}
