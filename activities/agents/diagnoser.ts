import type { CaseFile, TypeFinding } from '../../schemas/case-file.js'

export function findTypes({ candidates }: CaseFile): TypeFinding {
  return {
    types: candidates.map(({ component }) => ({ component, family: 'unknown', type: 'unknown', evidence: [] })),
    steps: [],
  }
}
