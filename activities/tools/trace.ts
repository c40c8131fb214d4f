import { z } from 'zod'
import { best, groupBy, unique } from '../../analysis/collections.js'
import { levelOf } from '../../analysis/deviations/baseline.js'
import { exampleIn } from '../../analysis/deviations/deviation.js'
import { InputError } from '../../schemas/errors.js'
import type { SpanRecord } from '../../schemas/telemetry.js'
import type { Holder } from '../evidence/evidence-builder.js'
import { quantity } from '../evidence/wording.js'
import { deviationFacts, quote, sighting, significant, wholeOf } from './facts.js'
import { type Answer, defineTool, type Fact, firstFacts, Name, RANGE, Service, type ToolContext } from './tool.js'
import { concerns, type View } from './view.js'

const MAX_DEPTH = 30
const MAX_FAILED_SPANS = 3
/** One request shows little, so its facts are weak. */
const STRENGTH = 0.3
/** A span's own time is unusual from this many times that of its operation's median. */
const SLOW_RATIO = 5

interface Node {
  span: SpanRecord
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
  return Math.max(0, span.durationUs - coveredUs)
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

/** A call that no span answers is held against the one called. */
function subjectOf(view: View, { span, children }: Node): { holder: Holder; id: string; call?: Fact['call'] } {
  const { service, namespace } = span.resource
  const own = view.telemetry.directory.known(service, namespace) ?? service
  const callee = children.length === 0 && span.peer ? (view.find(span.peer)?.id ?? span.peer) : own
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

function explain(view: View, spans: readonly SpanRecord[]): Answer {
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

/** The traces that show an entity's worst deviations, and then any of its own. */
function examplesOf(view: View, id: string): string[] {
  const deviations = view.ranked(view.assessment.scan.deviations.filter(({ signal }) => concerns(signal, id)))
  const own = view.telemetry.history.series.filter(({ signal }) => concerns(signal, id))
  return unique([
    ...deviations.flatMap(({ stretch }) => exampleIn(stretch)?.traceId || []),
    ...own.flatMap(({ signal }) => exampleIn(view.readingsOf(signal).during)?.traceId || []),
  ])
}

async function exampleFor(service: string, context: ToolContext): Promise<string> {
  const view = await context.view()
  const entity = view.find(service)
  const [stored] = entity ? examplesOf(view, entity.id) : []
  const query = await context.queryAbout(service)
  const found = stored ?? (await context.fromSources((source) => source.exampleTrace?.(query))).find(Boolean)
  if (!found) throw new InputError(`no trace through ${view.resolve(service).id} is known in this range`)
  return found
}

/** Without its spans, the signals that have the trace as their example still say where it went wrong. */
function mentionsOf(view: View, traceId: string): Answer {
  const series = view.telemetry.history.series.filter(({ readings }) => readings.some((r) => r.traceId === traceId))
  if (series.length === 0) throw new InputError(`the trace ${traceId} was not found`)
  const deviations = view.ranked(series.flatMap(({ signal }) => view.deviationsOf(signal)))
  const names = unique(series.map(({ signal }) => signal.entity))
  return {
    notes: [
      `The spans of trace ${traceId} were not kept; "sources.jaeger" or "sources.tempo" would fetch them.`,
      `It is an example of signals of ${names.join(', ')}.`,
    ],
    ...firstFacts(deviations, (deviation) => deviationFacts(view, deviation)),
  }
}

export const getTrace = defineTool({
  name: 'get_trace',
  description:
    "One request's spans as a tree, with where it failed and where its time went. " +
    'Give a traceId, or a service for an example of its trouble.',
  parameters: z.strictObject({
    traceId: Name.regex(/^[\w.:-]+$/, 'is not a trace id').optional(),
    service: Service.optional(),
    ...RANGE,
  }),
  async run({ traceId, service }, context) {
    const id = traceId ?? (service && (await exampleFor(service, context)))
    if (!id) throw new InputError('give a traceId or a service')
    const view = await context.view()
    const query = await context.queryAbout()
    const answers = await context.fromSources((source) => source.trace?.(id, query))
    const spans = best(answers, ({ length }) => length) ?? []
    return spans.length > 0 ? explain(view, spans) : mentionsOf(view, id)
  },
})
