import { compareText } from '../../analysis/summaries/merge.js'
import type { Resource, SpanSite } from '../../schemas/telemetry.js'
import { mix } from '../spans/ids.js'
import type { TracedLine } from '../spans/line-table.js'
import { PARENT, SPAN, type SpanTable } from '../spans/span-table.js'
import { slotsFor } from '../spans/trace-index.js'

/** Shared by the many nodes that have no children or no lines, and never added to. */
const NONE: never[] = []

/** A span while its trace is being folded. Its id and its parent's are two words each. */
export class SpanNode {
  readonly resource: Resource
  readonly site: SpanSite
  readonly endUs: number
  readonly durationUs: number
  readonly idHigh: number
  readonly idLow: number
  readonly parentHigh: number
  readonly parentLow: number
  parent: SpanNode | undefined = undefined
  /** Those that it waited for, in the order that they began. */
  children: SpanNode[] = NONE
  /** In the order that they were written. */
  logs: TracedLine[] = NONE

  constructor(table: SpanTable, row: number) {
    this.resource = table.resource(row)
    this.site = table.site(row)
    this.endUs = table.endUs(row)
    this.durationUs = table.durationUs(row)
    this.idHigh = table.word(row, SPAN)
    this.idLow = table.word(row, SPAN + 1)
    this.parentHigh = table.word(row, PARENT)
    this.parentLow = table.word(row, PARENT + 1)
  }

  get isRoot(): boolean {
    return this.parentHigh === 0 && this.parentLow === 0
  }

  /** Whether it took a message that its parent sent, so that the parent did not wait for it. */
  get isAsync(): boolean {
    const { parent, site } = this
    if (!parent) return false
    if (site.linked) return true
    if (this.sameService(parent)) return site.kind === 'consumer' && parent.site.kind !== 'consumer'
    return site.kind === 'consumer' || parent.site.kind === 'producer'
  }

  sameService(other: SpanNode): boolean {
    return this.service === other.service && this.resource.namespace === other.resource.namespace
  }

  get service(): string {
    return this.resource.service
  }

  get startUs(): number {
    return this.endUs - this.durationUs
  }

  /** Its duration, less the time covered by any of its children. */
  get selfUs(): number {
    let coveredUs = 0
    let reachedUs = Number.NEGATIVE_INFINITY
    // Children are not clipped to their parent: another machine's clock may be offset, but its durations are right.
    for (const child of this.children) {
      coveredUs += Math.max(0, child.endUs - Math.max(reachedUs, child.startUs))
      reachedUs = Math.max(reachedUs, child.endUs)
    }
    return Math.max(0, this.durationUs - coveredUs)
  }
}

export interface TraceTree {
  traceId: string
  nodes: SpanNode[]
  hasLogs: boolean
}

type ById = (SpanNode | undefined)[]

function slotOf(byId: ById, high: number, low: number): number {
  const mask = byId.length - 1
  for (let slot = mix(mix(0, high), low) & mask; ; slot = (slot + 1) & mask) {
    const node = byId[slot]
    if (!node || (node.idHigh === high && node.idLow === low)) return slot
  }
}

const byStart = (a: SpanNode, b: SpanNode): number =>
  a.startUs - b.startUs || (a.idHigh >>> 0) - (b.idHigh >>> 0) || (a.idLow >>> 0) - (b.idLow >>> 0)
const byTime = (a: TracedLine, b: TracedLine): number => a.timeUs - b.timeUs || compareText(a.template, b.template)

/** Most lists are in order already, and `sort` takes longer to start than this takes to see it. */
function putInOrder<Item>(items: Item[], compare: (a: Item, b: Item) => number): void {
  for (let at = 1; at < items.length; at++) {
    if (compare(items[at - 1] as Item, items[at] as Item) > 0) return void items.sort(compare)
  }
}

/** Links the spans of one trace to their parents and their log lines. A span that arrives twice is kept once. */
export function traceTree(traceId: string, spans: SpanNode[], logs: readonly TracedLine[] = NONE): TraceTree {
  const byId: ById = new Array(slotsFor(spans.length))
  let hasTwins = false
  for (const node of spans) {
    const slot = slotOf(byId, node.idHigh, node.idLow)
    const twin = byId[slot]
    if (twin) hasTwins = true
    if (!twin || (twin.endUs - node.endUs || twin.durationUs - node.durationUs) > 0) byId[slot] = node
  }
  const nodes = hasTwins ? byId.filter((node) => node !== undefined) : spans
  for (const node of nodes) {
    const parent = node.isRoot ? undefined : byId[slotOf(byId, node.parentHigh, node.parentLow)]
    if (!parent || parent === node) continue
    node.parent = parent
    if (node.isAsync) continue
    if (parent.children === NONE) parent.children = [node]
    else parent.children.push(node)
  }
  for (const log of logs) {
    const node = byId[slotOf(byId, log.spanHigh, log.spanLow)]
    if (node?.logs === NONE) node.logs = [log]
    else node?.logs.push(log)
  }
  for (const node of nodes) {
    if (node.children.length > 1) putInOrder(node.children, byStart)
    if (node.logs.length > 1) putInOrder(node.logs, byTime)
  }
  return { traceId, nodes, hasLogs: logs.length > 0 }
}
