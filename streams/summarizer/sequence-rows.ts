import { Branch } from '../../analysis/collections.js'
import { eitherExample } from '../../analysis/summaries/merge.js'
import type { SequenceRow } from '../../schemas/summary.js'
import type { Resource } from '../../schemas/telemetry.js'
import { hashText } from '../spans/ids.js'

/** An operation with fewer spans than this in a partition's window is quiet. */
const BUSY_SPANS = 8
/** Without a limit, the sequences of quiet operations would be most of a large system's signals. */
export const MAX_QUIET_OPERATIONS = 1000

/** By the step before and the step after. */
type Steps = Branch<{ row: SequenceRow; lastSpan: number }>

/** Counts which call or line followed which, within the spans of one operation of a service. */
export class Sequences {
  readonly rows: SequenceRow[] = []
  /** As a step of another service's sequence. */
  readonly fullName: string
  spans = 0
  private readonly steps: Record<SequenceRow['of'], Steps> = { calls: new Branch(), logs: new Branch() }

  constructor(
    private readonly owner: Resource,
    private readonly operation: string,
  ) {
    this.fullName = `${owner.service} ${operation}`
  }

  /** Adds one span's calls, and its lines unless its trace has none. */
  add(traceId: string, calls: readonly string[], logs: readonly string[] | undefined): void {
    this.spans++
    this.addPath('calls', calls, traceId)
    if (logs) this.addPath('logs', logs, traceId)
  }

  /** Each pair counts once in a span, so that the length of a loop does not pass for a change of path. */
  private addPath(of: SequenceRow['of'], path: readonly string[], traceId: string): void {
    for (let at = 0; at <= path.length; at++) {
      const after = at > 0 ? (path[at - 1] as string) : ''
      const next = at < path.length ? (path[at] as string) : ''
      if (after && after === next) continue
      const branch = this.steps[of].at(after).at(next)
      branch.value ??= { row: this.newRow(of, after, next), lastSpan: 0 }
      const step = branch.value
      if (step.lastSpan === this.spans) continue
      step.lastSpan = this.spans
      step.row.count++
      step.row.traceId = eitherExample(step.row.traceId, traceId)
    }
  }

  private newRow(of: SequenceRow['of'], after: string, next: string): SequenceRow {
    const { service, namespace, cluster } = this.owner
    const row = { service, namespace, cluster, operation: this.operation, of, after, next, count: 0, traceId: '' }
    this.rows.push(row)
    return row
  }
}

/** Past the limit, the quiet operations are chosen by a hash of their names, so that each window follows the same ones. */
export function sequenceRows(all: readonly Sequences[]): SequenceRow[] {
  const quiet = all.filter(({ spans }) => spans > 0 && spans < BUSY_SPANS)
  const hashOf = ({ fullName }: Sequences): number => hashText(fullName, 1)
  const limit = Int32Array.from(quiet, hashOf).sort()[MAX_QUIET_OPERATIONS] ?? Number.POSITIVE_INFINITY
  return all.filter((own) => own.spans >= BUSY_SPANS || hashOf(own) < limit).flatMap(({ rows }) => rows)
}
