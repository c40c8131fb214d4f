import { eitherExample } from '../../analysis/summaries/merge.js'
import { addDuration } from '../../analysis/summaries/sketch.js'
import type { CallRow, OperationRow } from '../../schemas/summary.js'
import { NO_DETAIL, type SpanSite } from '../../schemas/telemetry.js'
import { isRefusal } from '../ingest/meaning/status.js'
import { logTemplate } from './templates.js'

export type Timing = Pick<
  OperationRow & CallRow,
  'errors' | 'failures' | 'weight' | 'errorWeight' | 'duration' | 'slowestUs' | 'slowTraceId' | 'failedTraceId'
>

/** How a span or a call ended. */
export interface Outcome {
  failed: boolean
  status: number
  error: string
}

/** Undefined for a success. */
export function outcomeOf({ failed, detail = NO_DETAIL }: SpanSite): Outcome | undefined {
  return failed || detail.status ? { failed, status: detail.status, error: detail.error } : undefined
}

/** The caller's account of a call comes first. The callee's fills in what it leaves out. */
export function outcomeOfCall(caller: SpanSite, callee: SpanSite): Outcome | undefined {
  const [asked, answered] = [outcomeOf(caller), outcomeOf(callee)]
  if (!asked || !answered) return asked ?? answered
  // The callee's 499 only says that the caller gave up waiting.
  const status = asked.status || (answered.status === 499 ? 0 : answered.status)
  return { failed: !isRefusal(status), status, error: asked.error || answered.error }
}

/** Adds one span to the timing, and gives a positive number if it is the slowest so far, or 0 if it ties with that. */
export function addSpan(timing: Timing, durationUs: number, weight: number, traceId: string): number {
  addDuration(timing.duration, durationUs)
  timing.weight += weight
  const lead =
    durationUs - timing.slowestUs || (traceId === timing.slowTraceId ? 0 : traceId > timing.slowTraceId ? 1 : -1)
  if (lead > 0) {
    timing.slowestUs = durationUs
    timing.slowTraceId = traceId
  }
  return lead
}

/** The entries of `failures` are still to be merged. */
export function addFailure(timing: Timing, { failed, status, error }: Outcome, weight: number, traceId: string): void {
  const last = timing.failures.at(-1)
  const template = last?.sample === error ? last.template : error && logTemplate(error)
  timing.failures.push({ status, template, sample: error, count: 1, traceId })
  if (!failed) return
  timing.errors++
  timing.errorWeight += weight
  timing.failedTraceId = eitherExample(timing.failedTraceId, traceId)
}
