import { unique } from '../analysis/collections.js'
import type { Resource, TelemetryRecord } from '../schemas/telemetry.js'

const WINDOWS_MS = [1, 2, 5, 10, 15, 30, 60, 120, 300].map((seconds) => seconds * 1000)
const MAX_SERIES = 2000
const MAX_POINTS = 1000
const WINDOWS_WANTED = 120
const RECORDS_WANTED = 50
const MIN_WINDOWS = 20

function median(values: number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[values.length >> 1]
}

function nearestWindowMs(ms: number): number {
  const distance = (windowMs: number): number => Math.abs(Math.log(windowMs / Math.max(ms, 1)))
  return WINDOWS_MS.reduce((best, windowMs) => (distance(windowMs) < distance(best) ? windowMs : best))
}

function typicalGapUs(timesUs: number[]): number | undefined {
  const sorted = unique(timesUs).sort((a, b) => a - b)
  return median(sorted.slice(1).map((timeUs, index) => timeUs - (sorted[index] ?? 0)))
}

/** Watches a sample of the metric series, to tell how often they report. */
export class Cadence {
  private readonly timesUs = new Map<Resource, Map<string, number[]>>()
  private series = 0

  observe(record: TelemetryRecord): void {
    if (record.signal !== 'metric') return
    const key = record.labels ? `${record.name} ${record.labels}` : record.name
    const ofResource = this.timesUs.get(record.resource)
    const times = ofResource?.get(key)
    if (times) {
      if (times.length < MAX_POINTS) times.push(record.timeUs)
    } else if (this.series < MAX_SERIES) {
      this.series++
      this.timesUs.set(record.resource, (ofResource ?? new Map()).set(key, [record.timeUs]))
    }
  }

  /** The typical time between two points of a series, if there are metrics. */
  intervalMs(): number | undefined {
    const series = [...this.timesUs.values()].flatMap((ofResource) => [...ofResource.values()])
    const gapUs = median(series.flatMap((times) => typicalGapUs(times) ?? []))
    return gapUs ? gapUs / 1000 : undefined
  }

  /** The metrics' interval. With no metrics: enough windows to learn from, each with enough records to judge. */
  suggestWindowMs(activeMs: number, records: number): number {
    const intervalMs = this.intervalMs()
    if (intervalMs) return nearestWindowMs(intervalMs)
    const fullEnoughMs = Math.min((activeMs / records) * RECORDS_WANTED, activeMs / MIN_WINDOWS)
    return nearestWindowMs(Math.max(Math.min(activeMs / WINDOWS_WANTED, 60_000), fullEnoughMs))
  }
}
