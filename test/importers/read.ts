import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { openRecording } from '../../importers/recording.js'
import { Config } from '../../schemas/config/config.js'
import { TelemetryRecord } from '../../schemas/telemetry.js'

type Files = Record<string, string | Uint8Array | object>

/** 2024-03-14T12:00:00Z */
export const NOON_S = 1_710_417_600
export const NOON_US = NOON_S * 1e6
export const NOON = '2024-03-14T12:00:00Z'

/** A folder of these files that lasts as long as the test. An object is written as indented JSON. */
export function folderOf(files: Files): string {
  const root = mkdtempSync(join(tmpdir(), 'faultline-test-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(
      join(root, name),
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content, null, 2),
    )
  }
  return root
}

export async function readPaths(paths: string[], input = {}) {
  const recording = await openRecording(paths, { config: Config.parse({ input }) })
  onTestFinished(recording.close)
  const all: TelemetryRecord[] = []
  for await (const batch of recording.batches()) all.push(...batch)
  for (const record of all) TelemetryRecord.parse(record)
  // Each record with its resource's fields beside its own, for short expectations.
  const rows = all.map((record) => ({ ...record.resource, ...record }) as Record<string, unknown>)
  return { ...recording, all, rows }
}

export const readFolder = (files: Files, input = {}) => readPaths([folderOf(files)], input)

export const readFile = (name: string, content: Files[string], input = {}) =>
  readPaths([join(folderOf({ [name]: content }), name)], input)

export const lines = (...rows: (string | object)[]) =>
  `${rows.map((row) => (typeof row === 'string' ? row : JSON.stringify(row))).join('\n')}\n`
