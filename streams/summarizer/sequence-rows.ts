import { Branch, entry } from '../../analysis/collections.js'
import { eitherExample, keyOf } from '../../analysis/summaries/merge.js'
import type { SequenceRow } from '../../schemas/summary.js'
import type { Resource, SpanSite } from '../../schemas/telemetry.js'
import { hashText } from '../spans/ids.js'
import { namingOf } from './naming.js'
import { isFromLog, type Served } from './timed-spans.js'

/** An operation with fewer spans than this in a partition's window is quiet. */
const BUSY_SPANS = 8
/** Without a limit, the sequences of quiet operations would be most of a large system's signals. */
export const MAX_QUIET_OPERATIONS = 1000

/** The spans of one operation, from all the instances of its service. */
interface Operation {
  owner: Resource
  name: string
  /** The spans that are not counted yet, which are all of them while it is quiet. */
  waiting: Served[]
  /** By kind, then by the step before and the step after. Set once spans have been counted. */
  steps: Branch<{ row: SequenceRow; lastSpan: number }> | undefined
}

const hashOf = ({ owner, name }: Operation): number => hashText(name, hashText(' ', hashText(owner.service, 1)))

/** A request that is refused, or is for what does not exist, stops early by design. */
function takesWholePath(site: SpanSite): boolean {
  const status = site.detail?.status ?? 0
  return !isFromLog(site) && (status < 400 || status >= 500)
}

/** Counts which call or line followed which, within the spans of each operation. */
export class Sequences {
  /** By service, and then by name. */
  private readonly operations = new Map<string, Map<string, Operation>>()
  /** What a step into another service is called, by that service and its operation. */
  private readonly fullNames = new Branch<string>()
  private readonly counted: SequenceRow[] = []
  private spans = 0

  add(owner: Resource, spans: readonly Served[]): void {
    const byName = entry(
      this.operations,
      keyOf(owner.service, owner.namespace, owner.cluster),
      () => new Map<string, Operation>(),
    )
    for (const span of spans) {
      if (!takesWholePath(span.site)) continue
      const { name } = namingOf(span.site)
      const operation = byName.get(name)
      if (!operation) byName.set(name, { owner, name, waiting: [span], steps: undefined })
      else if (operation.steps) this.count(operation, span)
      else if (operation.waiting.push(span) === BUSY_SPANS) this.countWaiting(operation)
    }
  }

  /** Past the limit, the quiet operations are chosen by a hash of their names, so that each window follows the same ones. */
  rows(): SequenceRow[] {
    const quiet = [...this.operations.values()].flatMap((byName) => [...byName.values()].filter(({ steps }) => !steps))
    const hashes = Int32Array.from(quiet, hashOf)
    const limit = hashes.toSorted()[MAX_QUIET_OPERATIONS] ?? Number.POSITIVE_INFINITY
    for (const [at, operation] of quiet.entries()) if ((hashes[at] as number) < limit) this.countWaiting(operation)
    return this.counted
  }

  private countWaiting(operation: Operation): void {
    for (const span of operation.waiting.splice(0)) this.count(operation, span)
  }

  private count(operation: Operation, span: Served): void {
    const { paths, linesFrom, linesTo, traceId } = span
    this.spans++
    this.countPath(operation, 'calls', this.callsOf(operation.owner, span), traceId)
    if (linesFrom >= 0) this.countPath(operation, 'logs', paths.lines.slice(linesFrom, linesTo), traceId)
  }

  /** Each pair counts once in a span, so that the length of a loop does not pass for a change of path. */
  private countPath(operation: Operation, of: SequenceRow['of'], path: readonly string[], traceId: string): void {
    operation.steps ??= new Branch()
    for (let at = 0; at <= path.length; at++) {
      const after = at > 0 ? (path[at - 1] as string) : ''
      const next = at < path.length ? (path[at] as string) : ''
      if (after && after === next) continue
      const branch = operation.steps.at(of).at(after).at(next)
      if (!branch.value) {
        const { service, namespace, cluster } = operation.owner
        const row = { service, namespace, cluster, operation: operation.name, of, after, next, count: 0, traceId: '' }
        branch.value = { row, lastSpan: 0 }
        this.counted.push(row)
      }
      const step = branch.value
      if (step.lastSpan === this.spans) continue
      step.lastSpan = this.spans
      step.row.count++
      step.row.traceId = eitherExample(step.row.traceId, traceId)
    }
  }

  private callsOf(owner: Resource, { paths, callsFrom, callsTo }: Served): string[] {
    const names: string[] = []
    for (let at = callsFrom; at < callsTo; at++) {
      const service = paths.calledServices[at]
      const { name } = namingOf(paths.calledSites[at] as SpanSite)
      if (service === owner.service) names.push(name)
      else {
        const branch = this.fullNames.at(service).at(name)
        branch.value ??= `${service} ${name}`
        names.push(branch.value)
      }
    }
    return names
  }
}
