import type { Reading } from '../../schemas/series.js'
import type { Series } from '../../schemas/series-query.js'
import { median } from '../statistics.js'

/** An earlier excursion is like this one if it went this share as far from the median. */
const ALIKE = 0.7
const LEAST_TIMES = 2
/** How much longer than the longest before it an excursion may last, besides one reading. */
const LONGER = 1.5
/** How far the times between runs of a job may differ, as a share of their median, besides one reading. */
const CLOCK_DRIFT = 0.1
/** Waits that end this close together end at a cap, unless they are too short to be a deliberate wait. */
const CAP_TOLERANCE = 0.05
const LEAST_CAP_MS = 1000

export interface Recurrence {
  kind: 'clock' | 'bursts' | 'cap'
  /** How often it happened before. */
  times: number
  summary: string
}

interface Excursion {
  startMs: number
  endMs: number
  /** How far it went from the median. */
  distance: number
}

/** A sparse signal's values include a zero for each window without a reading. */
function usualValue({ signal, readings }: Series, last: Reading): number {
  const values = readings.map(({ value }) => value)
  const windows = Math.round((last.endMs - (readings[0] ?? last).startMs) / (last.endMs - last.startMs))
  while (signal.sparse && values.length < windows) values.push(0)
  return median(values)
}

/** The runs of readings that are at least half as far from the median as the last one, on its side. */
function excursionsOf(series: Series, last: Reading): Excursion[] {
  const usual = usualValue(series, last)
  const excursions: Excursion[] = []
  let current: Excursion | undefined
  for (const { startMs, endMs, value } of last.value === usual ? [] : series.readings) {
    const distance = Math.sign(last.value - usual) * (value - usual)
    const isOut = distance >= Math.abs(last.value - usual) / 2
    if (!isOut || (series.signal.sparse && current?.endMs !== startMs)) current = undefined
    if (!isOut) continue
    if (!current) {
      current = { startMs, endMs, distance }
      excursions.push(current)
    }
    current.endMs = endMs
    current.distance = Math.max(current.distance, distance)
  }
  return excursions
}

function repeats(excursions: Excursion[], stepMs: number): Recurrence | undefined {
  const current = excursions.at(-1)
  const earlier = excursions.slice(0, -1).filter(({ distance }) => distance >= ALIKE * (current?.distance ?? 0))
  if (!current || earlier.length < LEAST_TIMES) return undefined
  const lengthOf = ({ startMs, endMs }: Excursion): number => endMs - startMs
  if (lengthOf(current) > LONGER * Math.max(...earlier.map(lengthOf)) + stepMs) return undefined

  const times = earlier.length
  const gaps = earlier.map(({ startMs }, index) => (earlier[index + 1] ?? current).startMs - startMs)
  const periodMs = median(gaps)
  return gaps.every((gap) => Math.abs(gap - periodMs) <= CLOCK_DRIFT * periodMs + stepMs)
    ? { kind: 'clock', times, summary: `does this about every ${Math.round(periodMs / 60_000)} minutes` }
    : { kind: 'bursts', times, summary: `has had ${times} bursts like this lately` }
}

/** Whether the slowest waits end where they ended before `sinceMs`, and have never gone further. */
function endsAtCap({ signal, readings }: Series, sinceMs: number): Recurrence | undefined {
  const capMs = readings.at(-1)?.value ?? 0
  if (signal.unit !== 'ms' || capMs < LEAST_CAP_MS) return undefined
  if (readings.some(({ value }) => value > capMs * (1 + CAP_TOLERANCE))) return undefined
  const times = readings.filter(({ endMs, value }) => endMs <= sinceMs && value >= capMs * (1 - CAP_TOLERANCE)).length
  if (times < LEAST_TIMES) return undefined
  return { kind: 'cap', times, summary: `waits end at about ${Math.round(capMs / 1000)} s, as some did before` }
}

/**
 * Whether the excursion that a signal's last reading is part of is one that it has made before, by its recent readings
 * alone. For a latency, `slowest` is the series of the same requests' longest waits.
 */
export function recurs(series: Series, slowest: Series = series): Recurrence | undefined {
  const last = series.readings.at(-1)
  if (!last) return undefined
  const previous = series.signal.sparse ? undefined : series.readings.at(-2)
  const excursions = excursionsOf(series, last)
  // Once an excursion fills half of the readings, it is the median. It then began when the readings last were far lower.
  const sinceMs = series.readings.findLast(({ value }) => value < last.value / 2)?.endMs ?? -Infinity
  return repeats(excursions, last.endMs - (previous?.endMs ?? last.startMs)) ?? endsAtCap(slowest, sinceMs)
}
