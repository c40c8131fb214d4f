import type { Reading } from '../../schemas/series.js'

/** What a reading holds besides its times and numbers. */
export type Detail = Omit<Reading, 'startMs' | 'endMs' | 'value' | 'count'>

/** The details of one window's readings, by slot. Pods and trace ids are many, so they are held in lists. */
export class Details {
  private readonly places = new Map<number, number>()
  private readonly traceIds: (string | undefined)[] = []
  private readonly podEnds: number[] = []
  private readonly podNames: string[] = []
  /** Each pod's value and count. */
  private readonly podNumbers: number[] = []
  private readonly others = new Map<number, Detail>()

  put(slot: number, detail: Detail): void {
    const { pods, traceId, atMs, sample, fault } = detail
    const hasOthers = atMs !== undefined || sample !== undefined || fault !== undefined || pods?.length === 0
    if (!hasOthers && !pods && traceId === undefined) return
    this.places.set(slot, this.traceIds.push(traceId) - 1)
    for (const { instance, value, count } of pods ?? []) {
      this.podNames.push(instance)
      this.podNumbers.push(value, count)
    }
    this.podEnds.push(this.podNames.length)
    if (hasOthers) this.others.set(slot, { atMs, sample, fault, pods: pods?.length ? undefined : pods })
  }

  addTo(reading: Reading, slot: number): void {
    const place = this.places.get(slot)
    if (place === undefined) return
    const pods = []
    for (let pod = this.podEnds[place - 1] ?? 0; pod < (this.podEnds[place] ?? 0); pod++) {
      const [value = 0, count = 0] = [this.podNumbers[2 * pod], this.podNumbers[2 * pod + 1]]
      pods.push({ instance: this.podNames[pod] ?? '', value, count })
    }
    const [traceId, others] = [this.traceIds[place], this.others.get(slot)]
    if (pods.length > 0 || others?.pods) reading.pods = pods
    if (others?.atMs !== undefined) reading.atMs = others.atMs
    if (others?.sample !== undefined) reading.sample = others.sample
    if (traceId !== undefined) reading.traceId = traceId
    if (others?.fault) reading.fault = others.fault
  }
}

/**
 * The readings of one window, in 12 bytes each and their details. Each signal has a slot, the same in every frame of a
 * set. As objects, two hours of a large system's readings would take gigabytes.
 */
export interface Frame {
  startMs: number
  endMs: number
  /** NaN where a signal has no reading. A frame has no slots for signals that came after it. */
  values: Float64Array
  counts: Float32Array
  /** Those of events and placements, which matter however old they are. */
  ofEvents: Details
  /** Those of all other readings. Undefined once they have been let go. */
  details: Details | undefined
}

export function emptyFrame({ startMs, endMs }: Pick<Frame, 'startMs' | 'endMs'>, slots: number): Frame {
  const values = new Float64Array(slots).fill(Number.NaN)
  return { startMs, endMs, values, counts: new Float32Array(slots), ofEvents: new Details(), details: new Details() }
}

export const hasReading = ({ values }: Frame, slot: number): boolean =>
  slot < values.length && !Number.isNaN(values[slot])

export function putReading(frame: Frame, slot: number, reading: Reading, isEvent: boolean): void {
  frame.values[slot] = reading.value
  frame.counts[slot] = reading.count
  ;(isEvent ? frame.ofEvents : frame.details)?.put(slot, reading)
}
