import { Branch, entry } from '../../analysis/collections.js'
import { eitherExample, keyOf } from '../../analysis/summaries/merge.js'
import type { SequenceRow } from '../../schemas/summary.js'
import type { Resource, SpanSite } from '../../schemas/telemetry.js'
import { hashText } from '../spans/ids.js'
import { namingOf } from './naming.js'
import { isFromLog, type Paths, type Served } from './timed-spans.js'

/** An operation with fewer spans than this in a partition's window is quiet. */
const BUSY_SPANS = 8
/** Without a limit, the sequences of quiet operations would be most of a large system's signals. */
export const MAX_QUIET_OPERATIONS = 1000

/** The spans of one operation, from all the instances of its service. */
interface Operation {
  owner: Resource
  name: string
  spans: Served[]
}

const hashOf = ({ owner, name }: Operation): number => hashText(name, hashText(' ', hashText(owner.service, 1)))

/** A request that is refused, or is for what does not exist, stops early by design. */
function takesWholePath(site: SpanSite): boolean {
  const status = site.detail?.status ?? 0
  return !isFromLog(site) && (status < 400 || status >= 500)
}

/** `pathOf` gives a span's steps, or nothing where they are not known. */
function stepRows(
  { owner: { service, namespace, cluster }, name: operation, spans }: Operation,
  of: SequenceRow['of'],
  pathOf: (span: Served) => readonly string[] | undefined,
): SequenceRow[] {
  const rows: SequenceRow[] = []
  const steps = new Branch<{ row: SequenceRow; lastSpan: Served | undefined }>()
  for (const span of spans) {
    const path = pathOf(span)
    for (let at = 0; path && at <= path.length; at++) {
      const after = at > 0 ? (path[at - 1] as string) : ''
      const next = at < path.length ? (path[at] as string) : ''
      if (after && after === next) continue
      const branch = steps.at(after).at(next)
      if (!branch.value) {
        const row = { service, namespace, cluster, operation, of, after, next, count: 0, traceId: '' }
        branch.value = { row, lastSpan: undefined }
        rows.push(row)
      }
      // Each pair counts once in a span, so that the length of a loop does not pass for a change of path.
      const step = branch.value
      if (step.lastSpan === span) continue
      step.lastSpan = span
      step.row.count++
      step.row.traceId = eitherExample(step.row.traceId, span.traceId)
    }
  }
  return rows
}

/** Counts which call or line followed which, within the spans of each operation. */
export class Sequences {
  /** By service, and then by name. */
  private readonly operations = new Map<string, Map<string, Operation>>()
  /** What a step into another service is called, by that service and its operation. */
  private readonly fullNames = new Branch<string>()

  constructor(private readonly paths: Paths) {}

  add(owner: Resource, spans: readonly Served[]): void {
    const byName = entry(
      this.operations,
      keyOf(owner.service, owner.namespace, owner.cluster),
      () => new Map<string, Operation>(),
    )
    for (const span of spans) {
      if (!takesWholePath(span.site)) continue
      const { name } = namingOf(span.site)
      const known = byName.get(name)
      if (known) known.spans.push(span)
      else byName.set(name, { owner, name, spans: [span] })
    }
  }

  /** Past the limit, the quiet operations are chosen by a hash of their names, so that each window follows the same ones. */
  rows(): SequenceRow[] {
    const all = [...this.operations.values()].flatMap((byName) => [...byName.values()])
    const hashes = all.map((operation) => (operation.spans.length < BUSY_SPANS ? hashOf(operation) : undefined))
    const ofQuiet = Int32Array.from(hashes.filter((hash) => hash !== undefined)).sort()
    const limit = ofQuiet[MAX_QUIET_OPERATIONS] ?? Number.POSITIVE_INFINITY
    const linesOf = ({ linesFrom, linesTo }: Served): string[] | undefined =>
      linesFrom < 0 ? undefined : this.paths.lines.slice(linesFrom, linesTo)
    return all
      .filter((_, at) => (hashes[at] ?? Number.NEGATIVE_INFINITY) < limit)
      .flatMap((operation) => [
        ...stepRows(operation, 'calls', (span) => this.callsOf(operation.owner, span)),
        ...stepRows(operation, 'logs', linesOf),
      ])
  }

  private callsOf(owner: Resource, { callsFrom, callsTo }: Served): string[] {
    const names: string[] = []
    for (let at = callsFrom; at < callsTo; at++) {
      const service = this.paths.calledServices[at]
      const { name } = namingOf(this.paths.calledSites[at] as SpanSite)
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
