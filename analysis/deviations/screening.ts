// Most signals are cleared by their numbers alone, and their readings are never made into objects.
import type { Signal } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'
import { type History, startsWhenSeen } from '../history.js'
import { Glance } from '../memory/framed-series.js'
import type { Axis } from './scale.js'
import type { Direction } from './shape.js'

/** A signal's stored values in a stretch of time, and the zeros that a sparse one leaves out there. */
interface Part {
  values: Float64Array
  from: number
  to: number
  zeros: number
}

/** Shows one signal after another of a history. */
export class Track {
  private readonly stored = new Glance()
  private readonly whole = new Glance()
  /** The windows in which the signal could have shown, as in `History.times`. */
  times = this.stored

  constructor(private readonly history: History) {}

  at(signal: Signal, series: Series | undefined = this.history.get(signal.key)): this {
    const { stored, whole } = this
    stored.at(series)
    this.times = signal.whole === undefined ? stored : whole.at(this.history.get(signal.whole))
    if (startsWhenSeen(signal)) whole.from(stored.length > 0 ? (stored.endsMs[0] as number) : Number.POSITIVE_INFINITY)
    return this
  }

  /** Its value in each of `times` that ends by `throughMs`. */
  valuesThrough(throughMs: number): Float64Array {
    const { stored, times } = this
    const values = new Float64Array(times.countThrough(throughMs))
    for (let at = 0, next = 0; at < values.length && next < stored.length; ) {
      const lead = (stored.endsMs[next] as number) - (times.endsMs[at] as number)
      if (lead === 0) values[at] = stored.values[next] as number
      if (lead <= 0) next++
      if (lead >= 0) at++
    }
    return values
  }

  /** `from` and `to` are places in `times`. */
  part(from: number, to: number): Part {
    const { stored, times } = this
    const { values } = stored
    if (stored === times) return { values, from, to, zeros: 0 }
    const start = stored.countThrough(from < times.length ? (times.startsMs[from] as number) : 0)
    const end = stored.countThrough(to > 0 ? (times.endsMs[to - 1] as number) : 0)
    return { values, from: start, to: end, zeros: to - from - (end - start) }
  }
}

/** A cheap test that most signals pass: half the history is nearly as extreme as the most extreme reading now. */
export function isOrdinary(before: Part, now: Part, axis: Axis, direction: Direction): boolean {
  const sign = direction === 'up' ? 1 : -1
  let extreme = now.zeros > 0 ? 0 : Number.NEGATIVE_INFINITY
  for (let at = now.from; at < now.to; at++) extreme = Math.max(extreme, sign * (now.values[at] as number))
  const bar = Math.min(extreme, sign * axis.valueAt(axis.position(sign * extreme) - sign * axis.material))
  let needed = (before.to - before.from + before.zeros) / 2 - (bar <= 0 ? before.zeros : 0)
  for (let at = before.from; at < before.to && needed >= 0; at++)
    if (sign * (before.values[at] as number) >= bar) needed--
  return needed < 0
}
