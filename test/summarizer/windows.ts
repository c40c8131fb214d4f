import { mergeSummaries } from '../../analysis/summaries/merge.js'
import { Config } from '../../schemas/config/config.js'
import { summaryCodec, type WindowSummary } from '../../schemas/summary.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'

export const START_S = 1_704_067_200
export const config = Config.parse({})

/** Windows of a minute, as they come back from the store. */
export function windowsOf(records: TelemetryRecord[]): WindowSummary[] {
  const summarizer = new Summarizer({ windowMs: 60_000, limits: config.limits })
  for (const record of records) summarizer.add(record)
  const windows = summarizer.closeThrough(Number.MAX_SAFE_INTEGER)
  return windows.map((window) => summaryCodec.decode(summaryCodec.encode(mergeSummaries([window]))))
}
