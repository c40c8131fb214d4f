import { z } from 'zod'
import { groupBy, sumOf } from '../../analysis/collections.js'
import { History } from '../../analysis/history.js'
import { roleOf as logRoleOf } from '../../analysis/signals/logs.js'
import { hasRole } from '../../analysis/signals/roles.js'
import { blamed } from '../../schemas/diagnosis.js'
import type { Reading, Signal } from '../../schemas/series.js'
import type { Holder } from '../evidence/evidence-builder.js'
import { clock, deviationFacts, NO_BASELINE, quote, sighting, wholeOf } from './facts.js'
import type { SourceLine } from './sources.js'
import {
  defineTool,
  type Fact,
  firstFacts,
  hasWords,
  RANGE,
  Service,
  type ToolContext,
  Words,
  wordsOf,
} from './tool.js'
import type { View } from './view.js'

const MAX_SOURCE_LINES = 1000
/** The strength of an error or warning that a source has in the range, and not in as long a time before it. */
const NEW_STRENGTH = 0.5
/** That of an error with no time before it to compare with, as in a snapshot. */
const UNJUDGED_STRENGTH = 0.2
const LEVELS = { 'error-log': 'error', 'warning-log': 'warning', 'log-line': 'line' }
const ORDER = Object.keys(LEVELS)

const times = (count: number): string => (count === 1 ? 'once' : `${count} times`)
const span = (firstMs: number, lastMs: number): string =>
  clock(firstMs) === clock(lastMs) ? `at ${clock(firstMs)}` : `from ${clock(firstMs)} to ${clock(lastMs)}`
const linesIn = (readings: readonly Reading[]): number => Math.round(sumOf(readings, (r) => r.value * r.count))
const levelOf = (role: string): string => LEVELS[role as keyof typeof LEVELS]

const unjudged = (role: string): Partial<Fact> => ({
  shape: NO_BASELINE,
  strength: role === 'error-log' ? UNJUDGED_STRENGTH : 0,
})

/** The store keeps each template's count, and its first line in each window. */
function storedFact(view: View, signal: Signal, words: readonly string[], samples: readonly Reading[] = []): Fact[] {
  const { during, before } = view.readingsOf(signal)
  const seen = during.filter(({ value }) => value > 0)
  const example = [...samples, ...seen].find(({ sample }) => sample && hasWords(sample, words)) ?? seen[0]
  const [first, last] = [seen[0], seen.at(-1)]
  const { name, role, key, entity } = signal
  const [deviation] = view.deviationsOf(signal)
  if (!first || !last || !example) return deviation && hasWords(name, words) ? deviationFacts(view, deviation) : []
  const { sample = name, traceId } = example
  if (!hasWords(sample, words) && !hasWords(name, words)) return []
  const when = `${times(linesIn(seen))} ${span(first.atMs ?? first.startMs, last.atMs ?? last.startMs)}`
  if (deviation) return deviationFacts(view, deviation, hasWords(deviation.sample ?? '', words) ? undefined : sample)
  const usual = before.length > 0 ? Math.round((linesIn(before) * during.length) / before.length) : undefined
  const text = `this ${levelOf(role)} was logged ${when}${usual === undefined ? '' : ` (usually ${usual})`}: ${quote(sample)}`
  return [
    sighting(wholeOf(view, entity), first.atMs ?? first.startMs, {
      ...{ modality: 'log', role, key, signal: name, text, sample, ...(traceId && { traceId }) },
      ...{ baseline: usual ?? linesIn(seen), observed: linesIn(seen) },
      ...(usual === undefined && unjudged(role)),
    }),
  ]
}

function holderOfLine(view: View, { resource: { service, namespace, node } }: SourceLine): Holder {
  const id = view.telemetry.directory.known(service, namespace)
  if (id) return wholeOf(view, id)
  return service ? { component: service, service, ...(namespace && { namespace }) } : { component: node }
}

const identityOf = (owner: Holder, template: string): string => `${blamed(owner)}\n${template}`

/** `usual` is the number of such lines in as long a time before, where that is known. */
function sourceFact(view: View, same: readonly SourceLine[], isWhole: boolean, usual?: number): Fact {
  const [first] = same as [SourceLine]
  const role = logRoleOf(first)
  const isNew = usual === 0 && role !== 'log-line'
  const [firstMs = 0, lastMs = 0] = [first, same.at(-1) ?? first].map(({ timeUs }) => Math.floor(timeUs / 1000))
  const when = `${isWhole ? '' : 'at least '}${times(same.length)} ${span(firstMs, lastMs)}`
  return sighting(holderOfLine(view, first), firstMs, {
    ...{ modality: 'log', role, signal: first.template, sample: first.text },
    ...{ baseline: usual ?? same.length, observed: same.length },
    text: `this ${levelOf(role)} was logged ${when}${usual === undefined ? '' : ` (usually ${usual})`}: ${quote(first.text)}`,
    ...(usual === undefined && { shape: NO_BASELINE }),
    ...(isNew && { strength: NEW_STRENGTH, shape: same.length > 1 ? 'multiple spikes' : 'single spike' }),
    ...(first.traceId && { traceId: first.traceId }),
  })
}

/** The sources' lines by template. The time before the range is read only for templates that the store lacks. */
export async function fetchLines(context: ToolContext, service?: string, text?: string): Promise<Fact[]> {
  const view = await context.view()
  const query = { ...(await context.queryAbout(service, text)), limit: MAX_SOURCE_LINES }
  const earlier = { ...query, fromMs: 2 * query.fromMs - query.toMs, toMs: query.fromMs }
  const stored = new Set(view.telemetry.history.series.map(({ signal }) => `${signal.entity}\n${signal.name}`))
  const byTemplate = (lines: readonly SourceLine[]): Map<string, SourceLine[]> =>
    groupBy(lines, (line) => identityOf(holderOfLine(view, line), line.template))
  const answers = await context.fromSources((source) =>
    source.lines?.(query).then(async (lines) => {
      const groups = [...byTemplate(lines)]
      const needsEarlier = (source.fromMs ?? 0) < query.fromMs && groups.some(([key]) => !stored.has(key))
      const before = needsEarlier ? await source.lines?.(earlier) : undefined
      const usual = before && before.length < query.limit ? byTemplate(before) : undefined
      return groups.map(([key, same]) => {
        const count = usual && !stored.has(key) ? (usual.get(key)?.length ?? 0) : undefined
        return sourceFact(view, same, lines.length < query.limit, count)
      })
    }),
  )
  return answers.flat()
}

/** One fact for each template that matches: the unusual first, and then errors before warnings and other lines. */
async function findLines(context: ToolContext, service: string | undefined, text = ''): Promise<Fact[]> {
  const view = await context.view()
  const words = wordsOf(text)
  const known = service === undefined ? undefined : view.find(service)
  // In a large system the view has only the latest windows' lines. One entity's series have them all.
  const own = known
    ? new History(await context.store.series.read({ ...context.scope, entities: [known.id] }))
    : undefined
  const stored = view.telemetry.history.series
    .filter(({ signal }) => hasRole(signal, 'error-log', 'warning-log', 'log-line'))
    .filter(({ signal }) => service === undefined || signal.entity === known?.id)
    .flatMap(({ signal }) => storedFact(view, signal, words, own?.stored(signal.key)))
  const fetched = await fetchLines(context, service, text)
  if (service && fetched.length === 0) view.resolve(service)
  const alike = groupBy([...stored, ...fetched], (fact) => identityOf(fact, fact.signal))
  const isRoutine = ({ role }: Fact): number => Number(role === 'log-line')
  return [...alike.values()]
    .flatMap((same) => same.slice(0, 1))
    .sort(
      (a, b) =>
        Math.sign(b.strength) - Math.sign(a.strength) ||
        isRoutine(a) - isRoutine(b) ||
        b.strength - a.strength ||
        ORDER.indexOf(a.role) - ORDER.indexOf(b.role) ||
        b.observed - a.observed,
    )
}

export const searchLogs = defineTool({
  name: 'search_logs',
  description: 'Log lines, grouped by template, with counts and an example. New errors come first.',
  parameters: z.strictObject({
    service: Service.optional(),
    text: Words.optional().describe('words that a line must all hold, in any case; not a regular expression'),
    ...RANGE,
  }),
  async run({ service, text }, context) {
    const facts = await findLines(context, service, text)
    if (facts.length > 0) return firstFacts(facts, (fact) => fact)
    const { telemetry } = await context.view()
    const hasLogs = telemetry.history.windows('log').some(({ endMs }) => endMs > context.scope.fromMs)
    return { notes: [hasLogs ? 'No line matches.' : 'No line matches, and Faultline was sent no logs in this range.'] }
  },
})
