import { z } from 'zod'
import { best } from '../../analysis/collections.js'
import { exampleIn } from '../../analysis/deviations/deviation.js'
import { InputError } from '../../schemas/errors.js'
import type { Reading } from '../../schemas/series.js'
import type { ExampleTrace } from '../../schemas/summary.js'
import type { SpanRecord } from '../../schemas/telemetry.js'
import { keptTraces, spansOf, traceThrough } from './kept-traces.js'
import { type Answer, defineTool, Name, RANGE, Service, type ToolContext } from './tool.js'
import { explain } from './trace-outline.js'
import { concerns, type View } from './view.js'

/** The readings of an entity's worst deviations, the most telling first, and then its others, the latest first. */
function readingsOf(view: View, id: string): Reading[] {
  const deviations = view.ranked(view.deviations.filter(({ signal }) => concerns(signal, id)))
  const own = view.telemetry.history.series.filter(({ signal }) => concerns(signal, id))
  return [
    ...deviations.flatMap(({ stretch }) => [exampleIn(stretch) ?? [], stretch].flat()),
    ...own.flatMap(({ signal }) => view.readingsOf(signal).during.slice(-1)),
  ].filter(({ traceId }) => traceId)
}

async function fetchTrace(traceId: string, context: ToolContext): Promise<SpanRecord[] | undefined> {
  const query = await context.queryAbout()
  const answers = await context.fromSources((source) => source.trace?.(traceId, query))
  const longest = best(answers, ({ length }) => length)
  return longest?.length ? longest : undefined
}

/** The trace that its worst sign names, or else one that the store kept, or else one that a trace store finds. */
async function exampleOf(service: string, context: ToolContext): Promise<Answer> {
  const view = await context.view()
  const entity = view.find(service)
  const readings = entity ? readingsOf(view, entity.id) : []
  const named = readings[0]?.traceId && (await fetchTrace(readings[0].traceId, context))
  if (named) return explain(view, named)
  const traces = await keptTraces(context, readings)
  const isNamed = ({ traceId }: ExampleTrace): boolean => readings.some((reading) => reading.traceId === traceId)
  const kept = entity && (traceThrough(entity.name, traces.filter(isNamed)) ?? traceThrough(entity.name, traces))
  if (kept) return explain(view, spansOf(kept))
  const query = await context.queryAbout(service)
  const found = (await context.fromSources((source) => source.exampleTrace?.(query))).find(Boolean)
  const spans = found && (await fetchTrace(found, context))
  if (!spans) throw new InputError(`no trace through ${view.resolve(service).id} is known in this range`)
  return explain(view, spans)
}

/** Where the trace's own spans are lost, a kept one of the same service and time stands in for it. */
async function lookUp(traceId: string, context: ToolContext): Promise<Answer> {
  const view = await context.view()
  const fetched = await fetchTrace(traceId, context)
  if (fetched) return explain(view, fetched)
  const mentions = view.telemetry.history.series
    .filter(({ signal }) => signal.modality === 'trace' || signal.role.endsWith('-log') || signal.role === 'log-line')
    .flatMap(({ signal, readings }) =>
      readings.filter((each) => each.traceId === traceId).map((reading) => ({ signal, reading })),
    )
  const traces = await keptTraces(
    context,
    mentions.map(({ reading }) => reading),
  )
  const same = traces.find((trace) => trace.traceId === traceId)
  if (same) return explain(view, spansOf(same))
  const [worst] = view.ranked(mentions.flatMap(({ signal }) => view.deviationsOf(signal)))
  const id = (worst ?? mentions[0])?.signal.entity ?? ''
  const other = traceThrough(view.find(id)?.name ?? id, traces)
  const lost = `the spans of ${traceId} were not kept; sources.jaeger or sources.tempo would fetch them`
  if (!other) throw new InputError(id ? lost : `the trace ${traceId} was not found in this range`)
  const { notes = [], facts } = explain(view, spansOf(other))
  return { notes: [`This is another trace through ${id} from the same time, as ${lost}.`, ...notes], facts }
}

export const getTrace = defineTool({
  name: 'get_trace',
  description:
    "One request's spans as a tree, with where it failed and where its time went. " +
    'Give a traceId, or a service for an example of its trouble.',
  parameters: z.strictObject({
    // llama.cpp cannot make a grammar of a pattern with \w in it.
    traceId: Name.regex(/^[A-Za-z0-9_.:-]+$/, 'is not a trace id').optional(),
    service: Service.optional(),
    ...RANGE,
  }),
  async run({ traceId, service }, context) {
    if (traceId) return lookUp(traceId, context)
    if (service) return exampleOf(service, context)
    throw new InputError('give a traceId or a service')
  },
})
