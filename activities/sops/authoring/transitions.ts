import { entry, unique } from '../../../analysis/collections.js'
import { blamed, type Step } from '../../../schemas/diagnosis.js'
import type { RuleSet } from '../../../schemas/sop-flow.js'
import type { PastRun } from './past-runs.js'

/** Of the runs that took a turn, those that a person has judged, and those in which the first cause was right. */
export interface Tally {
  runs: number
  judged: number
  rightPlace: number
  /** In both place and family. */
  right: number
}

export interface TransitionReport {
  all: Tally
  /** `why` is absent for a transition that is not in the rule set, which a dead end or an earlier release brought about. */
  transitions: ({ after: string; tool: string; why?: string } & Tally)[]
  sops: ({ name: string } & Tally)[]
}

type Turn = NonNullable<Step['flow']>

const none = (): Tally => ({ runs: 0, judged: 0, rightPlace: 0, right: 0 })

function count(tally: Tally, { diagnosis: { causes }, feedback }: PastRun): void {
  tally.runs++
  if (feedback) tally.judged++
  const [first] = causes
  if (!first || feedback?.cause?.name !== blamed(first)) return
  tally.rightPlace++
  if ([first.family, 'unknown'].includes(feedback.cause.family)) tally.right++
}

/** A run counts once for each key, however often it took that turn. */
function tallyBy(runs: readonly PastRun[], keysOf: (turn: Turn) => string[]): Map<string, Tally> {
  const tallies = new Map<string, Tally>()
  for (const run of runs) {
    const keys = run.diagnosis.steps.flatMap(({ flow }) => (flow ? keysOf(flow) : []))
    for (const key of unique(keys)) count(entry(tallies, key, none), run)
  }
  return tallies
}

export function reportTransitions(rules: RuleSet, runs: readonly PastRun[]): TransitionReport {
  const taken = tallyBy(runs, ({ after, tool }) => [`${after} ${tool}`])
  const reasons = new Map(Object.entries(rules).map(([after, { suggest, why }]) => [`${after} ${suggest}`, why]))
  const sops = tallyBy(runs, ({ tool, subject }) => (tool === 'run_sop' ? [subject] : []))
  return {
    all: tallyBy(runs, () => ['']).get('') ?? none(),
    transitions: unique([...reasons.keys(), ...taken.keys()]).map((key) => {
      const [after = '', tool = ''] = key.split(' ')
      return { after, tool, why: reasons.get(key), ...(taken.get(key) ?? none()) }
    }),
    sops: [...sops].map(([name, tally]) => ({ name, ...tally })).sort((a, b) => b.runs - a.runs),
  }
}
