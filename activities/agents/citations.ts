import type { CaseFile } from '../../schemas/case-file.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import { isNormal } from '../../schemas/tools.js'

/** The evidence with these ids, in their order. An id that the case file lacks is passed over. */
export function cited({ evidence }: Pick<CaseFile, 'evidence'>, ids: readonly string[]): Evidence[] {
  return ids.flatMap((id) => evidence.filter((item) => item.id === id))
}

export const idsOf = (evidence: readonly Evidence[]): string[] => evidence.map((item) => item.id)

export const isChange = (item: Evidence): boolean => item.role === 'deploy' || item.role === 'change'

export const hasMoved = (item: Evidence): boolean => !isNormal(item)

export const clockOf = (time: string): string => new Date(time).toISOString().slice(11, 19)

export const EVIDENCE_ID = /(?<![\w./-])e\d+(?![\w/-])/g
