import { z } from 'zod'
import { groupBy, unique } from '../../analysis/collections.js'
import { isJudged, ROLES, type Role } from '../../analysis/signals/roles.js'
import { median } from '../../analysis/statistics.js'
import { InputError } from '../../schemas/errors.js'
import type { Signal } from '../../schemas/series.js'
import { quantity } from '../evidence/wording.js'
import { clock, deviationFacts, steadyFact, thinned } from './facts.js'
import {
  type Answer,
  defineTool,
  type Fact,
  hasWords,
  MAX_FACTS,
  RANGE,
  Service,
  type ToolContext,
  Words,
  wordsOf,
} from './tool.js'
import { concerns, View } from './view.js'

/** With no more signals than this, their readings are shown too. */
const MAX_CHARTED = 3
const MAX_SHOWN_POINTS = 20
const MAX_PODS = 8
/** How much a live source is asked for from before the range, as a baseline. */
const LIVE_HISTORY_MS = 30 * 60_000
/** These would crowd out the rest, and are shown only if they moved or are asked for. */
const NUMEROUS = new Set(['log-line', 'log-sequence', 'call-sequence', 'reporting'])

const Parameters = z.strictObject({
  service: Service.optional(),
  signal: Words.optional().describe('words in the name of a metric, operation or call'),
  role: z.enum(Object.keys(ROLES) as Role[]).optional(),
  ...RANGE,
})
type Wanted = z.output<typeof Parameters>

function describeReadings({ points, unit }: Fact): string {
  return thinned(points, MAX_SHOWN_POINTS)
    .map(({ atMs, value }) => `${clock(atMs)} ${quantity(value, unit)}`)
    .join(', ')
}

function describePods(view: View, signal: Signal): string {
  const values = view.readingsOf(signal).during.flatMap(({ pods = [] }) => pods.filter(({ instance }) => instance))
  return [...groupBy(values, ({ instance }) => instance)]
    .map(([pod, own]) => ({ pod, level: median(own.map(({ value }) => value)) }))
    .sort((a, b) => b.level - a.level)
    .slice(0, MAX_PODS)
    .map(({ pod, level }) => `${pod} ${quantity(level, signal.unit)}`)
    .join(', ')
}

function chart(view: View, signal: Signal): string[] {
  const fact = steadyFact(view, signal)
  const title = `${signal.tail ? 'the slowest ' : ''}${signal.role} of ${JSON.stringify(signal.name)}`
  const pods = describePods(view, signal)
  return fact ? [`${title}: ${describeReadings(fact)}`, pods && `${title} by pod: ${pods}`] : []
}

/** One of each role first. */
function mixed(signals: readonly Signal[]): Signal[] {
  const byRole = [...groupBy(signals, ({ role }) => role).values()]
  return unique([...byRole.flatMap((same) => same.slice(0, 1)), ...signals])
}

function signalsIn(view: View, { signal: text, role }: Wanted, id: string | undefined): Signal[] {
  const words = wordsOf(text)
  return view.telemetry.history.series
    .map(({ signal }) => signal)
    .filter((signal) => isJudged(signal) && (id === undefined || concerns(signal, id)))
    .filter((signal) => signal.role === (role ?? signal.role))
    .filter(({ name, label, operation, role }) => hasWords([name, label, operation, role].join(' '), words))
}

function answerFrom(view: View, signals: readonly Signal[], wanted: Wanted): Required<Answer> {
  const moved = view.ranked(signals.flatMap((signal) => view.deviationsOf(signal)))
  const steady = signals.filter(
    (signal) =>
      view.deviationsOf(signal).length === 0 &&
      signal.modality !== 'event' &&
      (!NUMEROUS.has(signal.role) || signal.role === wanted.role),
  )
  const shown = mixed(steady).slice(0, MAX_FACTS)
  const charted = unique([...moved.map(({ signal }) => signal), ...steady])
  return {
    notes: charted.length <= MAX_CHARTED ? charted.flatMap((signal) => chart(view, signal)) : [],
    facts: [
      ...moved.slice(0, MAX_FACTS).flatMap((deviation) => deviationFacts(view, deviation)),
      ...shown.flatMap((signal) => steadyFact(view, signal) ?? []),
    ],
    more: Math.max(0, moved.length - MAX_FACTS) + steady.length - shown.length,
  }
}

/** The service's metrics as each live source has them. */
export async function fetchSeries(
  context: ToolContext,
  service: string,
  wanted: Wanted = {},
): Promise<Required<Answer>[]> {
  const { scope, config } = context
  const query = { ...(await context.queryAbout(service, wanted.signal)), fromMs: scope.fromMs - LIVE_HISTORY_MS }
  return (await context.fromSources((source) => source.metrics?.(query))).flatMap((windows) => {
    const view = View.of(config, scope, windows)
    const entity = view.find(query.entity?.name ?? service)
    return entity ? answerFrom(view, signalsIn(view, wanted, entity.id), wanted) : []
  })
}

export const getSeries = defineTool({
  name: 'get_series',
  description:
    'Signals (metrics, latencies, error rates, calls) against their usual levels, those that moved first. ' +
    `Narrow it to ${MAX_CHARTED} signals to see their readings and each pod's. Without a service it looks at all.`,
  parameters: Parameters,
  async run(wanted, context) {
    const { service, signal, role } = wanted
    if (!service && !signal && !role) throw new InputError('give a service, a signal or a role')
    const view = await context.view()
    const id = service && (view.find(service)?.id ?? service)
    const stored = signalsIn(view, wanted, id)
    const hasMetrics = stored.some(({ modality }) => modality === 'metric')
    const live = service && !hasMetrics ? await fetchSeries(context, service, wanted) : []
    if (service && live.length === 0) view.resolve(service)
    const answers = [answerFrom(view, stored, wanted), ...live]
    const facts = answers.flatMap((answer) => answer.facts)
    const roles = (): string[] => unique(signalsIn(view, {}, id).map((each) => each.role)).sort()
    return {
      notes: facts.length
        ? answers.flatMap(({ notes }) => notes)
        : [`No such signal has a reading in this range. There are signals of: ${roles().join(', ') || 'nothing'}.`],
      facts: facts.toSorted((a, b) => Math.sign(b.strength) - Math.sign(a.strength)),
      more: answers.reduce((sum, { more }) => sum + more, 0),
    }
  },
})
