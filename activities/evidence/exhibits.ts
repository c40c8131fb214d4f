import { best } from '../../analysis/collections.js'
import type { Deviation } from '../../analysis/deviations/deviation.js'
import type { Timeline } from '../../analysis/series/timeline.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import { describe } from './wording.js'

const CHART_POINTS = 60
const MIN_POINTS_BEFORE = 15

export type Holder = Pick<Evidence, 'component' | 'service'>

const significant = (value: number): number => Number(value.toPrecision(4))

/** Gives each deviation that is cited an id, once for each component that it is held against. */
export class Exhibits {
  readonly evidence: Evidence[] = []
  private readonly cited: Deviation[] = []

  constructor(private readonly timeline: Timeline) {}

  cite(deviation: Deviation, holder: Holder, { chart = false } = {}): string {
    const known = this.evidence.find(
      (item, index) => this.cited[index] === deviation && item.component === holder.component,
    )
    if (known) return known.id
    const { signal, direction, shape, baseline, observed, strength, stretch, sinceMs } = deviation
    const example = best(
      stretch.filter((reading) => reading.sample || reading.traceId),
      (reading) => reading.value,
    )
    const id = `e${this.evidence.length + 1}`
    // A node is blamed by way of its services' signs, which have to say whose they are.
    const owner = holder.service === undefined && signal.owner !== holder.component ? `${signal.owner}: ` : ''
    this.cited.push(deviation)
    this.evidence.push({
      id,
      modality: signal.modality,
      ...holder,
      text: owner + describe(deviation),
      signal: signal.name,
      role: signal.role,
      direction,
      shape,
      since: new Date(sinceMs).toISOString(),
      baseline: significant(baseline),
      observed: significant(observed),
      unit: signal.unit,
      strength: significant(strength),
      points: chart ? this.pointsOf(deviation) : [],
      ...(example?.sample && { sample: example.sample }),
      ...(example?.traceId && { traceId: example.traceId }),
    })
    return id
  }

  private pointsOf({ signal, stretch }: Deviation): Evidence['points'] {
    const readings = this.timeline.series.get(signal.key)?.readings.all() ?? []
    const onset = readings.findIndex((reading) => reading.startMs === stretch[0]?.startMs)
    const shown = readings.slice(Math.max(0, onset - Math.max(MIN_POINTS_BEFORE, readings.length - onset)))
    const stride = Math.ceil(shown.length / CHART_POINTS)
    return shown
      .filter((_, index) => (shown.length - 1 - index) % stride === 0)
      .map(({ atMs, startMs, value }) => ({ atMs: atMs ?? startMs, value: significant(value) }))
  }
}
