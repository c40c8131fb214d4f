import { best } from '../../analysis/collections.js'
import type { CaseFile, OnsetFinding } from '../../schemas/case-file.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import { cited, isChange } from './citations.js'

/** A weaker sign than this share of the leading one may be noise that happened to come first. */
const MIN_RELATIVE_STRENGTH = 0.7
const LEADING_SIGNS = 3

/** The earliest of the clear signs. A change may come well before the trouble that it causes, so it is not one. */
function firstSign(evidence: readonly Evidence[]): Evidence | undefined {
  const signs = evidence.filter((item) => !isChange(item)).slice(0, LEADING_SIGNS)
  const clear = signs.filter((item) => item.strength >= MIN_RELATIVE_STRENGTH * (signs[0]?.strength ?? 0))
  return best(clear, (item) => -Date.parse(item.since)) ?? evidence[0]
}

/** The Anomaly Sentinel's second half: when each candidate's trouble began. */
export function findOnset(caseFile: CaseFile): OnsetFinding {
  const firsts = caseFile.candidates.flatMap(({ component, evidence }) => {
    const sign = firstSign(cited(caseFile, evidence))
    return sign ? [{ component, sign }] : []
  })
  return {
    onsets: firsts.map(({ component, sign }) => ({ component, startedAt: sign.since, evidence: [sign.id] })),
    steps: firsts.slice(0, 1).map(({ component, sign }) => ({
      agent: 'onset',
      action: `date the first clear sign in ${component}, by rule`,
      observation: `${sign.since}: ${sign.text}, as a ${sign.shape} [${sign.id}]`,
    })),
  }
}
