import { groupBy } from '../analysis/collections.js'
import { blamed, type Diagnosis } from '../schemas/diagnosis.js'
import { isRight, type Outcome, rankOf } from './cases.js'
import { type Figures, figuresOf } from './figures.js'
import { type Audit, audit } from './pitfalls-audit.js'

/** A case that was wrong, or an incident that should not have opened. */
export interface Miss {
  recording: string
  kind: 'wrong' | 'undetected' | 'repeat' | 'unmatched' | 'false alarm'
  /** The label's id, or else the time at which the incident opened. */
  id: string
  expected?: { component: string; family?: string; fault?: string }
  answered?: { component: string; family: string }
  /** The place of the labelled component, if it was named at all. */
  rank?: number
}

export interface Report {
  schemaVersion: 1
  mode: 'ranges' | 'stream'
  onsetToleranceSeconds: number
  all: Figures
  sets: ({ name: string } & Figures)[]
  audit: Audit
  misses: Miss[]
}

function describeFirstCause(diagnosis?: Diagnosis): Miss['answered'] {
  const first = diagnosis?.causes[0]
  return first && { component: blamed(first), family: first.family }
}

function missesOf({ folder: recording, cases, noise }: Outcome): Miss[] {
  const wrong = cases.flatMap(({ label, attempt }): Miss | [] => {
    if (isRight(label, attempt?.diagnosis.causes)) return []
    const rank = rankOf(label, attempt?.diagnosis.causes)
    return {
      recording,
      kind: attempt ? 'wrong' : 'undetected',
      id: label.id,
      expected: { component: label.component, family: label.family ?? undefined, fault: label.fault ?? undefined },
      answered: describeFirstCause(attempt?.diagnosis),
      rank: Number.isFinite(rank) ? rank : undefined,
    }
  })
  const extra = (kind: Miss['kind'], incidents: Diagnosis[] = []): Miss[] =>
    incidents.map((incident) => ({
      recording,
      kind,
      id: incident.detectedAt ?? '',
      answered: describeFirstCause(incident),
    }))
  return [
    ...wrong,
    ...extra('repeat', noise?.repeats),
    ...extra('unmatched', noise?.unmatched),
    ...extra('false alarm', noise?.falseAlarms),
  ]
}

export function reportOn(outcomes: Outcome[], onsetToleranceMs: number): Report {
  const sets = [...groupBy(outcomes, ({ set }) => set)]
  return {
    schemaVersion: 1,
    mode: outcomes.some(({ noise }) => noise) ? 'stream' : 'ranges',
    onsetToleranceSeconds: onsetToleranceMs / 1000,
    all: figuresOf(outcomes, onsetToleranceMs),
    sets: sets.map(([name, own]) => ({ name, ...figuresOf(own, onsetToleranceMs) })),
    audit: audit(outcomes.flatMap(({ cases }) => cases)),
    misses: outcomes.flatMap(missesOf),
  }
}
