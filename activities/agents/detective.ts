import type { CaseFile, RootFinding } from '../../schemas/case-file.js'

export function findRoots({ candidates }: CaseFile): RootFinding {
  const roots = candidates
    .slice(0, 5)
    .map(({ component, service, score, evidence }) => ({ component, service, confidence: score, evidence }))
  return { roots, ruledOut: [], steps: [] }
}
