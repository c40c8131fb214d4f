import type { Reading, Signal } from './signal.js'

/** Whether two readings differ in nothing but their values. */
export function areAlike(a: Reading, b: Reading): boolean {
  return (
    a.startMs === b.startMs &&
    a.weight === b.weight &&
    a.atMs === b.atMs &&
    a.sample === b.sample &&
    a.traceId === b.traceId &&
    a.pods?.length === b.pods?.length &&
    (!a.pods || a.pods.every(({ instance }, index) => instance === b.pods?.[index]?.instance))
  )
}

/**
 * The readings of one signal, oldest first. Most of a window's readings are alike, so a signal keeps only its values and
 * a reference to one that it resembles. That takes a tenth of the memory of an object for each.
 */
export class Readings {
  private readonly own: number[] = []
  private readonly models: Reading[] = []
  private readonly podValues: number[] = []

  get length(): number {
    return this.own.length
  }

  get values(): readonly number[] {
    return this.own
  }

  get times(): readonly Pick<Reading, 'startMs' | 'endMs'>[] {
    return this.models
  }

  push(reading: Reading, model = reading): void {
    this.own.push(reading.value)
    this.models.push(model)
    if (reading.pods) for (const { value } of reading.pods) this.podValues.push(value)
  }

  dropBefore(fromMs: number): void {
    for (let oldest = this.models[0]; oldest && oldest.startMs < fromMs; oldest = this.models[0]) {
      this.own.shift()
      this.models.shift()
      if (oldest.pods) this.podValues.splice(0, oldest.pods.length)
    }
  }

  /** Makes them whole again, which is too slow to do for every signal. */
  all(): Reading[] {
    let nextPod = 0
    return this.models.map((model, index) => {
      const value = this.own[index] ?? Number.NaN
      if (value === model.value && !model.pods) return model
      const pods = model.pods?.map(({ instance }) => ({ instance, value: this.podValues[nextPod++] ?? Number.NaN }))
      return { ...model, value, pods }
    })
  }
}

export interface Series {
  signal: Signal
  /** A window with no data has no reading: a gap is never a zero. */
  readings: Readings
}
