import { best, groupBy } from '../../analysis/collections.js'
import { levelOf } from '../../analysis/deviations/baseline.js'
import type { SpanRecord } from '../../schemas/telemetry.js'
import type { Holder } from '../evidence/evidence-builder.js'
import { quantity } from '../evidence/wording.js'
import { NO_BASELINE, quote, sighting, significant, wholeOf } from './facts.js'
import type { Span } from './kept-traces.js'
import type { Answer, Fact } from './tool.js'
import type { View } from './view.js'

const MAX_DEPTH = 30
const MAX_FAILED_SPANS = 3
/** One request shows little, so its facts are weak. */
const STRENGTH = 0.3
/** A span's own time is unusual from this many times that of its operation's median. */
const SLOW_RATIO = 5

interface Node {
  span: Span
  children: Node[]
  depth: number
}

const startUs = ({ timeUs, durationUs }: SpanRecord): number => timeUs - durationUs
const spell = (us: number): string => quantity(us / 1000, 'ms')

/** Parents before their children. A span whose parent is missing is a root. */
function treeOf(spans: readonly SpanRecord[]): Node[] {
  const byId = new Map(spans.toSorted((a, b) => startUs(a) - startUs(b)).map((span) => [span.spanId, span]))
  const byParent = groupBy(byId.values(), ({ parentSpanId }) => (byId.has(parentSpanId) ? parentSpanId : ''))
  const nodes: Node[] = []
  const visit = (span: SpanRecord, depth: number): Node => {
    const node: Node = { span, depth, children: [] }
    nodes.push(node)
    if (depth < MAX_DEPTH) node.children = (byParent.get(span.spanId) ?? []).map((child) => visit(child, depth + 1))
    return node
  }
  for (const root of byParent.get('') ?? []) visit(root, 0)
  return nodes
}

function selfUs({ span, children }: Node): number {
  let [coveredUs, reachedUs] = [0, Number.NEGATIVE_INFINITY]
  for (const { span: child } of children) {
    coveredUs += Math.max(0, child.timeUs - Math.max(reachedUs, startUs(child)))
    reachedUs = Math.max(reachedUs, child.timeUs)
  }
  return span.selfUs ?? Math.max(0, span.durationUs - coveredUs)
}

function outcomeOf({ failed, detail }: SpanRecord): string {
  const parts = [failed && 'FAILED', detail?.status && `HTTP ${detail.status}`, detail?.error && quote(detail.error)]
  return parts.filter(Boolean).join(' ')
}

/** One line for each span. Siblings that repeat one call share a line. */
function outline(nodes: readonly Node[], beganUs: number): string[] {
  const alike = groupBy(nodes, ({ span }) => [span.resource.service, span.operation, outcomeOf(span)].join('\n'))
  return [...alike.values()].flatMap((same) => {
    const node = best(same, ({ span }) => span.durationUs) as Node
    const { resource, operation, peer, durationUs, detail } = node.span
    const parts = [
      `${'  '.repeat(node.depth)}+${spell(startUs(node.span) - beganUs)}`,
      `${resource.instance.startsWith(resource.service) ? resource.instance : resource.service} ${quote(operation)}`,
      node.children.length === 0 && peer && `→ ${peer}`,
      spell(durationUs) + (node.children.length ? ` (own ${spell(selfUs(node))})` : ''),
      same.length > 1 && `(the slowest of ${same.length})`,
      outcomeOf(node.span),
      detail?.statement && quote(detail.statement),
    ]
    return [parts.filter(Boolean).join(' '), ...outline(node.children, beganUs)]
  })
}

/** A call that no span answers is held against the one called, unless it waits for the caller's own pool. */
function subjectOf(view: View, { span, children }: Node): { holder: Holder; id: string; call?: Fact['call'] } {
  const { service, namespace } = span.resource
  const own = view.telemetry.directory.known(service, namespace) ?? service
  const isCheckout = view.telemetry.history.series.some(
    ({ signal }) => signal.role === 'pool' && signal.caller === own && signal.operation === span.operation,
  )
  const callee = children.length === 0 && span.peer && !isCheckout ? (view.find(span.peer)?.id ?? span.peer) : own
  return { holder: wholeOf(view, callee), id: callee, ...(callee !== own && { call: { caller: own, callee } }) }
}

function slowestFact(view: View, node: Node, totalUs: number): Fact {
  const { holder, id, call } = subjectOf(view, node)
  const { operation, traceId } = node.span
  const role = call ? 'duration' : 'self-time'
  const signal = view.telemetry.history.series.find(
    ({ signal }) =>
      signal.entity === id &&
      signal.role === role &&
      !signal.tail &&
      (call
        ? signal.caller === call.caller && (signal.operation ?? operation) === operation
        : signal.name === operation),
  )?.signal
  const before = signal ? view.readingsOf(signal).before : []
  const observed = selfUs(node) / 1000
  const usual = signal && before.length > 0 ? levelOf(signal, before) : undefined
  const where = call ? `waiting for ${id} in ${quote(operation)}` : `in ${quote(operation)} itself`
  const comparison = usual === undefined ? '' : ` (usually ${quantity(usual, 'ms')})`
  return sighting(holder, Math.floor(startUs(node.span) / 1000), {
    ...{ modality: 'trace', role, signal: operation, traceId, unit: 'ms', ...(call && { call }) },
    text: `one request of ${spell(totalUs)} spent ${spell(selfUs(node))} ${where}${comparison}`,
    ...{ baseline: significant(usual ?? observed), observed: significant(observed) },
    ...(usual === undefined && { shape: NO_BASELINE }),
    strength: usual !== undefined && observed > SLOW_RATIO * usual ? STRENGTH : 0,
  })
}

function failureFact(view: View, node: Node): Fact {
  const { holder, call } = subjectOf(view, node)
  const { operation, traceId, detail } = node.span
  return sighting(holder, Math.floor(startUs(node.span) / 1000), {
    ...{ modality: 'trace', role: 'errors', signal: operation, traceId, strength: STRENGTH, ...(call && { call }) },
    text: `one request failed first in ${quote(operation)}${call ? ` of ${call.caller}` : ''}: ${outcomeOf(node.span)}`,
    ...(detail?.error && { sample: detail.error }),
  })
}

/** A trace as a tree, with facts on where it failed first and where most of its time went. */
export function explain(view: View, spans: readonly Span[]): Answer {
  const nodes = treeOf(spans)
  const slowest = best(nodes, selfUs)
  if (!slowest) return { notes: ['Its spans form no tree.'] }
  const roots = nodes.filter(({ depth }) => depth === 0)
  const beganUs = Math.min(...roots.map(({ span }) => startUs(span)))
  const totalUs = Math.max(...roots.map(({ span }) => span.timeUs)) - beganUs
  const origins = nodes.filter(({ span, children }) => span.failed && !children.some((child) => child.span.failed))
  return {
    notes: [
      `trace ${slowest.span.traceId}: ${nodes.length} spans from ${new Date(beganUs / 1000).toISOString()}`,
      ...outline(roots, beganUs),
    ],
    facts: [
      ...origins.slice(0, MAX_FAILED_SPANS).map((node) => failureFact(view, node)),
      slowestFact(view, slowest, totalUs),
    ],
  }
}
