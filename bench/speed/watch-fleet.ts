// Summarizes, watches, stores and diagnoses 100,000 series, for longer than a baseline reaches.
import { historyWindows } from '../../analysis/history.js'
import type { Recording } from '../../importers/recording.js'
import { replayOffline } from '../../offline/replay.js'
import { Config } from '../../schemas/config/config.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { openThrowawayStore } from '../../store/open.js'
import { CULPRIT, scrape, WINDOW_MS } from './series-fleet.js'

const faultFrom = historyWindows(WINDOW_MS) + 2
const fleet = { services: 500, pods: 2, series: 100, faultFrom }
let faultAtMs = 0

async function* batches(): AsyncIterable<TelemetryRecord[]> {
  for (let window = 0; window < faultFrom + 2; window++) {
    if (window === faultFrom + 1) faultAtMs = performance.now()
    yield* scrape(fleet, window)
  }
}

const store = await openThrowawayStore()
const recording = { batches } as Recording
const found = await replayOffline({ recording, store, windowMs: WINDOW_MS, config: Config.parse({}) })
const blamed = found.map(({ causes }) => causes[0]?.service).join()
if (blamed !== CULPRIT) throw new Error(`it blamed "${blamed}"`)
const secondsPerWindow = faultAtMs / 1000 / (faultFrom + 1)
console.log(JSON.stringify({ secondsPerWindow, secondsToDiagnose: (performance.now() - faultAtMs) / 1000 }))
await store.close()
