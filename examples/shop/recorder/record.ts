import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import type { FaultName, ServiceName } from '../names.js'
import { type Shop, startShop } from '../shop.js'
import { SIGNALS, type Signal, startReceiver } from './receiver.js'

/** A stretch of the recording: quiet, or with one fault on. */
export interface Step {
  durationMs: number
  inject?: { service: ServiceName; fault: FaultName }
}

export interface Script {
  warmUpMs: number
  steps: Step[]
}

interface PlayedStep extends Step {
  fromMs: number
  toMs: number
}

// From outside, a slow dependency could have any cause, so it has no family.
const FAMILIES: Record<FaultName, string | null> = { cpu: 'cpu', errors: 'code', slow: null }
// As with a real alert, a query's range begins some time before the fault does.
const QUERY_LEAD_MS = 15_000
// Requests and metric intervals that began under a fault end after it.
const SETTLE_MS = 10_000

/** Plays the script on a new shop and writes its telemetry, labels, queries and quiet ranges under `folder`. */
export async function record(folder: string, script: Script, report: (text: string) => void): Promise<void> {
  await mkdir(join(folder, 'telemetry'), { recursive: true })
  const frames: Record<Signal, Buffer[]> = { traces: [], metrics: [], logs: [] }
  let recording = false
  const receiver = await startReceiver((signal, bytes) => {
    if (recording) frames[signal].push(lengthPrefix(bytes), bytes)
  })
  const played: PlayedStep[] = []
  let shop: Shop | undefined
  try {
    shop = await startShop({ otlpEndpoint: receiver.endpoint })
    report(`warming up for ${script.warmUpMs / 1000} s`)
    await sleep(script.warmUpMs)
    recording = true
    for (const step of script.steps) {
      report(
        `${step.inject ? `${step.inject.fault} in ${step.inject.service}` : 'quiet'} for ${step.durationMs / 1000} s`,
      )
      played.push(await play(shop, step))
    }
    recording = false
  } finally {
    await shop?.stop()
    receiver.close()
  }
  for (const signal of SIGNALS) {
    await writeFile(
      join(folder, 'telemetry', `${signal}.binpb.gz`),
      gzipSync(Buffer.concat(frames[signal]), { level: 9 }),
    )
  }
  await writeAnswers(folder, played)
}

/** The Collector's file exporter puts a 4-byte big-endian length before each protobuf message. */
function lengthPrefix(bytes: Buffer): Buffer {
  const prefix = Buffer.alloc(4)
  prefix.writeUInt32BE(bytes.length)
  return prefix
}

async function play(shop: Shop, step: Step): Promise<PlayedStep> {
  const fromMs = Date.now()
  if (step.inject) await shop.setFault(step.inject.service, step.inject.fault)
  await sleep(step.durationMs)
  if (step.inject) await shop.clearFault(step.inject.service, step.inject.fault)
  return { ...step, fromMs, toMs: Date.now() }
}

async function writeAnswers(folder: string, played: PlayedStep[]): Promise<void> {
  const iso = (ms: number): string => new Date(ms).toISOString()
  const files: Record<'labels' | 'queries' | 'quiet', object[]> = { labels: [], queries: [], quiet: [] }
  for (const [index, { inject, fromMs, toMs }] of played.entries()) {
    if (inject) {
      const { service, fault } = inject
      const id = `${service}-${fault}`
      files.labels.push({ id, component: service, family: FAMILIES[fault], fault, start: iso(fromMs), end: iso(toMs) })
      files.queries.push({ id, from: iso(fromMs - QUERY_LEAD_MS), to: iso(toMs) })
    } else {
      const settledMs = played[index - 1]?.inject ? fromMs + SETTLE_MS : fromMs
      if (settledMs < toMs) files.quiet.push({ from: iso(settledMs), to: iso(toMs), except: [] })
    }
  }
  for (const [name, rows] of Object.entries(files)) {
    await writeFile(join(folder, `${name}.jsonl`), rows.map((row) => `${JSON.stringify(row)}\n`).join(''))
  }
}
