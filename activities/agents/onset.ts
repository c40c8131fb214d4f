import type { CaseFile, OnsetFinding } from '../../schemas/case-file.js'

export function findOnset({ candidates, evidence }: CaseFile): OnsetFinding {
  const onsets = candidates.flatMap(({ component, evidence: [id] }) => {
    const item = evidence.find((found) => found.id === id)
    return item ? [{ component, startedAt: item.since, evidence: [item.id] }] : []
  })
  return { onsets, steps: [] }
}
