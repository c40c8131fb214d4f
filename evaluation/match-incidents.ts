import { groupBy, sumOf } from '../analysis/collections.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { type Attempt, type Case, delayMs, type Noise, rankOf } from './cases.js'
import type { Label, QuietRange } from './labels.js'

/** A fault can show in the data before its labelled start. */
const EARLIEST_DELAY_MS = -90_000
const LATEST_DELAY_MS = 300_000
const HOUR_MS = 3_600_000

const openedMs = ({ detectedAt }: Diagnosis): number => Date.parse(detectedAt ?? '')

/** Of the faults near the time that an incident opened: the one that it names, else the latest. */
function faultOf(diagnosis: Diagnosis, faults: Label[]): Label | undefined {
  const near = faults.filter((fault) => {
    const delay = delayMs(fault, diagnosis)
    return delay >= EARLIEST_DELAY_MS && delay <= LATEST_DELAY_MS
  })
  return near.findLast((fault) => rankOf(fault, diagnosis.causes) === 1) ?? near.at(-1)
}

function breaks({ fromMs, toMs, except }: QuietRange, diagnosis: Diagnosis): boolean {
  const excused = except.some((family) => family === diagnosis.causes[0]?.family)
  return !excused && openedMs(diagnosis) >= fromMs && openedMs(diagnosis) <= toMs
}

/** Gives each label that has a start the first incident that belongs to it, and sorts out the other incidents. */
export function matchIncidents(
  labels: Label[],
  attempts: Attempt[],
  quiet: QuietRange[],
): { cases: Case[]; noise: Noise } {
  const faults = labels
    .filter(({ startMs }) => startMs !== undefined)
    .sort((a, b) => (a.startMs ?? 0) - (b.startMs ?? 0))
  const inOrder = attempts.toSorted((a, b) => openedMs(a.diagnosis) - openedMs(b.diagnosis))
  const byFault = groupBy(inOrder, ({ diagnosis }) => faultOf(diagnosis, faults))
  const incidentsOf = (fault?: Label): Diagnosis[] => (byFault.get(fault) ?? []).map(({ diagnosis }) => diagnosis)
  const isFalse = (diagnosis: Diagnosis): boolean => quiet.some((range) => breaks(range, diagnosis))
  return {
    cases: faults.map((label) => ({ label, attempt: byFault.get(label)?.[0] })),
    noise: {
      repeats: faults.flatMap((fault) => incidentsOf(fault).slice(1)),
      unmatched: incidentsOf(undefined).filter((diagnosis) => !isFalse(diagnosis)),
      falseAlarms: inOrder.map(({ diagnosis }) => diagnosis).filter(isFalse),
      quietHours: sumOf(quiet, ({ fromMs, toMs }) => toMs - fromMs) / HOUR_MS,
    },
  }
}
