import { createHash } from 'node:crypto'
import { openCase, readOpinion, type Turns } from '../activities/agents/case.js'
import { type Conclusion, deliberate } from '../activities/deliberate.js'
import { saveDiagnosis } from '../activities/feedback/correction.js'
import { dismissedOf } from '../activities/feedback/dismissed.js'
import type { Recall } from '../activities/knowledge/recall.js'
import type { Ask } from '../activities/model/ask.js'
import { expertsOf } from '../activities/model/team.js'
import { plain, warn } from '../io/terminal.js'
import type { CaseFile } from '../schemas/case-file.js'
import { type Diagnosis, Severity, type Verdict, withoutCorrection } from '../schemas/diagnosis.js'
import { debate } from '../workflows/consult.js'
import { firstBlamed, isoTime, nextDiagnosis } from '../workflows/diagnosis.js'
import { withFailures } from './intent/failures.js'
import { resumeJudged } from './judged.js'
import type { Query } from './queries.js'
import type { Analysis } from './windows.js'

export interface Explaining extends Analysis {
  /** The store that `--store` names. */
  keptPath?: string
  /** Stands in for the configured models. */
  ask?: Ask
}

/** What the rules make of one environment. */
export interface Answer {
  environment: string
  verdict: Verdict
  /** Absent if the range has no data. */
  caseFile?: CaseFile
}

export function worstFirst({ verdict: a }: Answer, { verdict: b }: Answer): number {
  return (
    Number(b.status === 'diagnosed') - Number(a.status === 'diagnosed') ||
    Severity.options.indexOf(b.severity) - Severity.options.indexOf(a.severity) ||
    (b.causes[0]?.confidence ?? 0) - (a.causes[0]?.confidence ?? 0)
  )
}

/** One pass of the model over a range. No other follows, so it may spend all of the incident's tokens. */
export async function deliberateWithModel(
  dependencies: Pick<Analysis, 'store' | 'config'>,
  turns: Turns,
  caseFile: CaseFile,
  latest: Diagnosis,
): Promise<Conclusion> {
  const { store, config } = dependencies
  const pass = { latest, scope: caseFile.scope, earlier: null, tokens: config.model.tokensPerIncident }
  const opened = await openCase(dependencies, pass)
  const opinion = await readOpinion(store, opened.caseId, await debate(turns, opened))
  return deliberate(dependencies, caseFile, { dismissed: opinion.dismissed, opinion })
}

/** A query has one answer, with a word on each other environment. The rules' is saved first, and then the model's. */
export async function conclude(
  analysis: Explaining,
  { recall, turns }: { recall: Recall; turns: Turns },
  query: Query,
  { environment, verdict: byRule, caseFile }: Answer,
  others: Answer[],
): Promise<Diagnosis> {
  const identity = JSON.stringify([environment, query.fromMs, query.toMs, firstBlamed(byRule)])
  const incidentId = createHash('sha256').update(identity).digest('hex').slice(0, 12)
  const subject = { incidentId, queryId: query.id, environment, asOf: isoTime(query.toMs) }
  const notes = others.map(
    (other) => `The environment ${other.environment} was diagnosed apart: ${other.verdict.summary}`,
  )

  async function save(previous: Diagnosis | null, found: Verdict): Promise<Diagnosis> {
    const verdict = withFailures({ ...found, missing: [...found.missing, ...notes] }, query.failures ?? 1)
    const diagnosis = nextDiagnosis(previous, subject, verdict, await recall(incidentId, verdict))
    await saveDiagnosis(analysis.store, diagnosis)
    return diagnosis
  }

  if (!caseFile) return save(null, byRule)
  const judged = await resumeJudged(analysis.store, incidentId, analysis.keptPath)
  const dismissed = await dismissedOf(analysis.store, judged)
  const latest = await save(
    judged,
    dismissed.length ? await deliberate(analysis, caseFile, { dismissed, opinion: null }) : byRule,
  )
  if (expertsOf(analysis.config).length === 0) return latest
  if (query.id !== undefined) analysis.progress?.show(plain(`Asking the model about ${query.id}`))
  else if (!analysis.ask) warn(`asking the model. By rule: ${latest.summary}`)
  return save(latest, await deliberateWithModel(analysis, turns, caseFile, withoutCorrection(latest)))
}
