import { SNAPSHOT_REACH_MS } from '../importers/kubernetes/snapshot.js'
import { recordingSource } from '../importers/sources/files.js'
import type { Served } from '../mcp/scope.js'
import { Agent, RULES } from '../schemas/model.js'
import { analyse } from './analyse.js'
import { diagnoseQueries } from './diagnose.js'
import type { RecordingFlags } from './options.js'
import { replayOffline } from './replay.js'

/** Replays files by rule, and keeps their telemetry and incidents open while `serve` runs. */
export async function serveFiles(
  paths: string[],
  flags: RecordingFlags,
  serve: (served: Served) => Promise<void>,
): Promise<void> {
  await analyse(paths, flags, async (opened) => {
    const agents = Object.fromEntries(Agent.options.map((agent) => [agent, RULES]))
    const analysis = { ...opened, config: { ...opened.config, model: { ...opened.config.model, agents } } }
    const { store, config, recording, progress } = analysis
    const found = await replayOffline(analysis, { keepAll: true })
    const atMs = recording.cluster?.state.atMs
    // A snapshot alone is too short for the sentinel.
    if (atMs && found.length === 0) await diagnoseQueries(analysis, [{ fromMs: atMs - SNAPSHOT_REACH_MS, toMs: atMs }])
    progress.clear()
    await serve({ store, config, sources: [recordingSource(recording, config)], extent: recording })
    return []
  })
}
