// Large systems: the memory of very many series, and the time to rank very many services.

import { buildCaseFile } from '../../activities/evidence/case-file.js'
import { historyOf } from '../../activities/series.js'
import { Directory } from '../../analysis/entities/directory.js'
import { History } from '../../analysis/history.js'
import { median } from '../../analysis/statistics.js'
import { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { type Bench, Program, rounded, script } from './program.js'
import { CULPRIT, FROM_MS, scrape, WINDOW_MS } from './series-fleet.js'

/** Node.js lets garbage pile up as far as it is allowed to. This leaves room for all else in 1 GB. */
const HEAP_LIMIT = '--max-old-space-size=700'
const RANKED = { history: 30, faulty: 4, series: 10 }

export async function measureSeries(bench: Bench) {
  const program = new Program(bench, script('watch-fleet').toSpliced(1, 0, HEAP_LIMIT))
  const { peakMegabytes } = await program.finish()
  const { secondsPerWindow, secondsToDiagnose } = JSON.parse(program.output)
  return {
    megabytesAt100kSeries: rounded(peakMegabytes),
    secondsPerWindowAt100kSeries: rounded(secondsPerWindow),
    secondsToDiagnoseAt100kSeries: rounded(secondsToDiagnose),
  }
}

/** From readings that are in memory to the ranked suspects and their evidence. */
function rankingMs(services: number): number {
  const { history, faulty, series } = RANKED
  const config = Config.parse({})
  const summarizer = new Summarizer({ windowMs: WINDOW_MS, limits: config.limits })
  const windows: WindowSummary[] = []
  const endOf = (windows: number): number => FROM_MS + windows * WINDOW_MS
  for (let window = 0; window < history + faulty; window++) {
    for (const records of scrape({ services, pods: 1, series, faultFrom: history }, window)) {
      for (const record of records) summarizer.add(record)
    }
    for (const summary of summarizer.closeThrough(endOf(window + 1))) windows.push(summary)
  }
  const scope = { environment: 'default', fromMs: endOf(history), toMs: endOf(history + faulty) }
  const telemetry = { history: historyOf(config, windows), knownGood: new History(), directory: new Directory() }
  const timesMs = [1, 2, 3].map(() => {
    const startMs = performance.now()
    const [first] = buildCaseFile(scope, telemetry).candidates
    if (first?.service !== CULPRIT) throw new Error(`among ${services} services, it blamed ${first?.component}`)
    return performance.now() - startMs
  })
  return rounded(median(timesMs))
}

export const measureRanking = async () => ({
  rank100Ms: rankingMs(100),
  rank1000Ms: rankingMs(1000),
  rank10000Ms: rankingMs(10_000),
})
