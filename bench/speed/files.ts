// The offline replay: its time against parsing alone, and its memory on ten times as much.
import { appendFileSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { median } from '../../analysis/statistics.js'
import { decodeOtlp } from '../../streams/ingest/otlp/decode.js'
import { type Bench, check, FAULTLINE, Program, rounded, script } from './program.js'
import { batches, SPANS_PER_LAP } from './workload.js'

const ROUNDS = 3
const BATCHES_PER_FILE = 100
const FAULTS_PER_LAP = 3
const FROM_MS = Date.UTC(2026, 0, 1)
const CSV_HEADER = 'trace_id,span_id,parent_span_id,service,pod,operation,kind,start_time,duration_us,status,peer\n'

function asOtlp(request: Buffer): Buffer {
  const length = Buffer.alloc(4)
  length.writeUInt32BE(request.length)
  return Buffer.concat([length, request])
}

function asCsv(request: Buffer): string {
  const rows = decodeOtlp('traces', request).records.flatMap((span) => {
    if (span.signal !== 'span') return []
    const { traceId, spanId, parentSpanId, resource, operation, kind, timeUs, durationUs, failed, peer } = span
    const who = [traceId, spanId, parentSpanId, resource.service, resource.instance, operation, kind]
    return `${[...who, timeUs - durationUs, durationUs, failed ? 'ERROR' : 'OK', peer].join()}\n`
  })
  return rows.join('')
}

function writeFiles(bench: Bench, format: 'binpb' | 'csv', laps: number): string {
  const folder = join(bench.folder, `${format}-${laps}`)
  mkdirSync(folder)
  let written = 0
  for (const { value } of batches(laps, FROM_MS)) {
    const header = written % BATCHES_PER_FILE === 0 ? CSV_HEADER : ''
    const path = join(folder, `spans-${Math.floor(written++ / BATCHES_PER_FILE)}.${format}.gz`)
    appendFileSync(path, gzipSync(format === 'csv' ? header + asCsv(value) : asOtlp(value), { level: 1 }))
  }
  return folder
}

async function replay(bench: Bench, folder: string): ReturnType<Program['finish']> {
  const program = new Program(bench, [...FAULTLINE, 'replay', folder, '--json'])
  const usage = await program.finish()
  if (program.output.split('"incidentId"').length <= FAULTS_PER_LAP) throw new Error(`faults were missed in ${folder}`)
  return usage
}

async function race(bench: Bench, folder: string) {
  const rounds = []
  for (let round = 0; round < ROUNDS; round++) {
    const parser = new Program(bench, [...script('parse-only'), folder])
    const parsed = await parser.finish()
    check('spans parsed', Number(parser.output), SPANS_PER_LAP)
    rounds.push({ parseSeconds: parsed.seconds, ...(await replay(bench, folder)) })
  }
  return {
    ratio: rounded(median(rounds.map(({ seconds, parseSeconds }) => seconds / parseSeconds))),
    seconds: rounded(median(rounds.map(({ seconds }) => seconds))),
    megabytes: rounded(median(rounds.map(({ peakMegabytes }) => peakMegabytes))),
  }
}

export async function measureFiles(bench: Bench) {
  const otlp = await race(bench, writeFiles(bench, 'binpb', 1))
  const csv = await race(bench, writeFiles(bench, 'csv', 1))
  const long = await replay(bench, writeFiles(bench, 'binpb', 10))
  return {
    replayVsParse: otlp.ratio,
    replaySeconds: otlp.seconds,
    replayVsParseCsv: csv.ratio,
    replayCsvSeconds: csv.seconds,
    replayMegabytes: otlp.megabytes,
    replayMemoryAt10x: rounded(long.peakMegabytes / otlp.megabytes),
  }
}
