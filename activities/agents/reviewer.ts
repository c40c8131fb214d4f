import { unique } from '../../analysis/collections.js'
import type { CaseFile, Findings, RootFinding } from '../../schemas/case-file.js'
import { blamed, type Cause, type Step, SURE, type Verdict } from '../../schemas/diagnosis.js'
import { causalChain } from './chain.js'
import { cited, idsOf } from './citations.js'

const MAX_CONFIDENCE = 0.97
/** What one kind of telemetry alone can earn. */
export const MAX_UNCORROBORATED_CONFIDENCE = 0.9

/** Keeps the evidence that exists and concerns the component, and no more confidence than that evidence earns. */
function check(root: RootFinding['roots'][number], caseFile: CaseFile, { type }: Findings): Cause | undefined {
  const kind = type.types.find(({ component }) => component === root.component)
  const evidence = cited(caseFile, unique([...(kind?.evidence ?? []), ...root.evidence])).filter(
    (item) => item.component === root.component,
  )
  if (evidence.length === 0) return undefined
  const corroborated = unique(evidence.map((item) => item.modality)).length > 1
  const confidence = Math.min(root.confidence, corroborated ? MAX_CONFIDENCE : MAX_UNCORROBORATED_CONFIDENCE)
  return {
    ...root,
    family: kind?.family ?? 'unknown',
    type: kind?.type ?? 'unusual behaviour',
    ...(kind?.reason && { reason: kind.reason }),
    confidence: Math.max(1, Math.round(confidence * 100)) / 100,
    evidence: idsOf(evidence),
  }
}

/** What the finding that names the failure says to do. */
function adviceOn({ component, type }: Cause, { candidates }: CaseFile): string[] {
  const failures = candidates.find((candidate) => candidate.component === component)?.failures
  return failures?.find((failure) => failure.type === type)?.advice ?? []
}

function summarize(causes: readonly Cause[], caseFile: CaseFile): string {
  const [first, ...others] = causes
  if (!first) return 'Nothing that was measured in this range left its baseline.'
  const name = (cause: Cause): string => `${blamed(cause)} (${cause.type})`
  const fact = cited(caseFile, first.evidence)[0]?.text
  if (first.confidence < SURE) {
    const rivals = others.filter((cause) => cause.confidence >= first.confidence / 3).slice(0, 2)
    return `No cause is clear. The likeliest is ${name(first)}${rivals.length ? `, then ${rivals.map(name).join(' and ')}` : ''}.`
  }
  const separate = others.filter((cause) => cause.confidence >= SURE)
  const also = separate.length > 0 ? ` Separately, ${separate.map(name).join(' and ')}.` : ''
  return `${first.type.replace(/^(cpu|.)/, (start) => start.toUpperCase())} in ${blamed(first)}: ${fact}${/\.$|”$/.test(fact ?? '') ? '' : '.'}${also}`
}

/** The Reviewer: checks the three experts' findings against the evidence, and writes the verdict. */
export function review(caseFile: CaseFile, findings: Findings): Verdict {
  const { scope, evidence, calls, changes, missing, degraded, severity, harm, teams } = caseFile
  const { onset, type, root } = findings
  const causes = root.roots.flatMap((claim) => check(claim, caseFile, findings) ?? [])
  const [first] = causes
  const began = onset.onsets.find(({ component, startedAt, evidence: ids }) => {
    return component === first?.component && cited(caseFile, ids).some((item) => item.since === startedAt)
  })
  const step: Step = {
    agent: 'reviewer',
    action: 'check each claim against its evidence, by rule',
    observation: `${causes.length} of ${root.roots.length} causes are borne out${first ? `; the first with confidence ${first.confidence}` : ''}`,
  }
  return {
    status: first && first.confidence >= SURE ? 'diagnosed' : 'inconclusive',
    startedAt: began?.startedAt ?? new Date(scope.fromMs).toISOString(),
    summary: summarize(causes, caseFile),
    severity,
    ...(harm && { harm }),
    ...(teams && { teams }),
    reasoner: 'rules',
    causes,
    evidence,
    chain: first ? causalChain(first, caseFile) : [],
    ruledOut: root.ruledOut,
    calls,
    changes,
    missing,
    degraded,
    steps: [...caseFile.steps, ...onset.steps, ...type.steps, ...root.steps, step],
    nextSteps: causes
      .filter((cause, place) => place === 0 || cause.confidence >= SURE)
      .flatMap((cause) => adviceOn(cause, caseFile)),
  }
}
