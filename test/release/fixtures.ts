// The files in fixtures/ are what release 0.1.0 wrote or accepted. If a test of them fails, change the code, not the files.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gunzipSync } from 'node:zlib'
import avsc from 'avsc'
import { onTestFinished } from 'vitest'
import type { Incoming, Position } from '../../streams/pipeline/stage.js'

export const fixturePath = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url))

export function fixture(name: string): Buffer {
  const bytes = readFileSync(fixturePath(name))
  return name.endsWith('.gz') ? gunzipSync(bytes) : bytes
}

export const jsonFixture = (name: string) => JSON.parse(String(fixture(name)))

/** The schema that an outside consumer copied from the release. */
export const frozenSchema = (name: 'Diagnosis' | 'EnrichedAlert') => avsc.Type.forSchema(jsonFixture(`${name}.v1.avsc`))

export function temporaryHome(): string {
  const home = mkdtempSync(join(tmpdir(), 'faultline-release-'))
  onTestFinished(() => rmSync(home, { recursive: true, force: true }))
  return home
}

/** Puts the release's SQLite store where a FAULTLINE_HOME has it. */
export function restoreSqlite(home: string): string {
  const path = join(home, 'faultline.db')
  writeFileSync(path, fixture('sqlite.db.gz'))
  return path
}

/** The release was stopped here, in the middle of a window and of the sample's second fault. */
export const STOP_MS = Date.parse('2026-12-25T10:19:55Z')

export const KAFKA_SETTINGS = {
  prefix: 'release',
  topics: { traces: 'release.traces', metrics: 'release.metrics', logs: 'release.logs' },
  partitions: 2,
  lateness: '0s',
  idleTimeout: '1h',
}

/** By topic and then by partition: the messages that a restart needs. */
export const TOPICS: Record<
  string,
  { firstOffset: number; messages: { headers: Record<string, string>; value: string }[] }[]
> = jsonFixture('topics.json.gz')

/** By consumer group. */
export const CHECKPOINTS: Record<string, Position[]> = jsonFixture('checkpoints.json')

export const messagesOf = (topic: string): Incoming[] =>
  TOPICS[topic].flatMap(({ firstOffset, messages }, partition) =>
    messages.map(({ headers, value }, index) => ({
      topic,
      partition,
      offset: firstOffset + index,
      arrivedAtMs: STOP_MS,
      headers,
      value: Buffer.from(value, 'base64'),
    })),
  )
