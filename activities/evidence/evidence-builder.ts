import { type Deviation, exampleIn } from '../../analysis/deviations/deviation.js'
import type { History } from '../../analysis/history.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import { describe } from './wording.js'

const CHART_POINTS = 60
const MIN_POINTS_BEFORE = 15
const MAX_FACTS = 4

export type Holder = Pick<Evidence, 'component' | 'service' | 'namespace'>

const significant = (value: number): number => Number(value.toPrecision(4))

/** Gives each deviation that is cited an id, once for each component that it is held against. */
export class EvidenceBuilder {
  readonly evidence: Evidence[] = []
  private readonly cited = new Map<string, string[]>()

  constructor(private readonly history: History) {}

  /** Gives its ids: one, or for a fault of the cluster one for each fact. */
  cite(deviation: Deviation, holder: Holder, { chart = false } = {}): string[] {
    const { signal, direction, shape, baseline, observed, strength, stretch, sinceMs, latest, isNew } = deviation
    const identity = [signal.key, direction, holder.component].join('\n')
    const known = this.cited.get(identity)
    if (known) return known
    const { sample, traceId } = exampleIn(stretch) ?? {}
    const isEvent = signal.modality === 'event'
    // A node is blamed by way of its services' signs, which have to say whose they are.
    const owner =
      holder.service === undefined && signal.entity !== holder.component && !latest.fault ? `${signal.entity}: ` : ''
    const facts = latest.fault?.facts
      .slice(0, MAX_FACTS)
      .map(({ object, field, text }) => ({ text, signal: `${signal.name}: ${object} ${field}`.trim() }))
    const ids = (
      facts ?? [{ text: owner + describe(deviation), signal: (isEvent && deviation.sample) || signal.name }]
    ).map((fact) => {
      const id = `e${this.evidence.length + 1}`
      this.evidence.push({
        id,
        modality: signal.modality,
        ...holder,
        ...fact,
        role: signal.role,
        direction,
        shape,
        since: new Date(sinceMs).toISOString(),
        baseline: significant(baseline),
        observed: facts ? 1 : significant(observed),
        unit: isNew ? '' : signal.unit,
        strength: significant(strength),
        points: chart && !isEvent && !isNew ? this.pointsOf(deviation) : [],
        ...(!isEvent && { key: signal.key }),
        ...(signal.caller && { call: { caller: signal.caller, callee: signal.entity } }),
        ...(sample && !isEvent && { sample }),
        ...(traceId && { traceId }),
      })
      return id
    })
    this.cited.set(identity, ids)
    return ids
  }

  /** Gives the id of what it does to others. A fault of the cluster that reaches no other workload has none. */
  citeHarm(deviation: Deviation, holder: Holder): string[] {
    const [id] = this.cite(deviation, holder, { chart: true })
    const { fault } = deviation.latest
    const cause = this.evidence.find((item) => item.id === id)
    if (!fault || !cause) return id ? [id] : []
    if (!fault.affected.length) return []
    const some = fault.affected.slice(0, MAX_FACTS).map(({ name, text }) => `${name} (${text})`)
    const more = fault.affected.length - some.length
    const text = `it affects ${some.join(', ')}${more ? ` and ${more} more` : ''}`
    const harm = { ...cause, id: `e${this.evidence.length + 1}`, text, signal: `${fault.reason}: affected workloads` }
    this.evidence.push(harm)
    return [harm.id]
  }

  private pointsOf({ signal, stretch }: Deviation): Evidence['points'] {
    const readings = this.history.readings(signal)
    const onset = readings.findIndex((reading) => reading.startMs === stretch[0]?.startMs)
    const shown = readings.slice(Math.max(0, onset - Math.max(MIN_POINTS_BEFORE, readings.length - onset)))
    const stride = Math.ceil(shown.length / CHART_POINTS)
    return shown
      .filter((_, index) => (shown.length - 1 - index) % stride === 0)
      .map(({ atMs, startMs, value }) => ({ atMs: atMs ?? startMs, value: significant(value) }))
  }
}
