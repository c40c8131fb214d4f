import { randomUUID } from 'node:crypto'
import { appendFileSync, closeSync, openSync, readSync, unlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { EnvironmentError, messageOf } from '../../schemas/errors.js'
import type { Resource, TelemetryRecord } from '../../schemas/telemetry.js'
import { BlockCodec } from './block.js'

/** Small, so that most records are packed before the garbage collector has to move them. */
const RUN_RECORDS = 2048
const BLOCKS_PER_RUN = 32

const byTime = (a: TelemetryRecord, b: TelemetryRecord): number => a.timeUs - b.timeUs

/** Unlinked at once, so that the system reclaims it however the process ends. */
function openScratchFile(): number {
  const path = join(tmpdir(), `faultline-sort-${randomUUID()}`)
  const file = openSync(path, 'ax+', 0o600)
  unlinkSync(path)
  return file
}

/** An external sort by time. It holds one run while it is filled, and about one block of each run while it is read. */
export class Spool {
  private readonly codec = new BlockCodec()
  private readonly blocks: { firstUs: number; offset: number; length: number }[] = []
  private run: TelemetryRecord[] = []
  private file: number | undefined
  private size = 0
  private closed = false

  constructor(private readonly runRecords = RUN_RECORDS) {}

  add(record: TelemetryRecord): void {
    if (this.run.push(record) >= this.runRecords) this.spill()
  }

  replaceResources(replace: (resource: Resource) => Resource): void {
    this.spill()
    this.codec.replaceResources(replace)
  }

  async *sorted(): AsyncIterable<TelemetryRecord[]> {
    this.spill()
    const blocks = this.blocks.toSorted((a, b) => a.firstUs - b.firstUs)
    let pending: TelemetryRecord[] = []
    let mergeAt = 0
    for (const [index, { offset, length }] of blocks.entries()) {
      if (this.closed || this.file === undefined) throw new Error('the recording is closed')
      const block = Buffer.allocUnsafe(length)
      readSync(this.file, block, 0, length, offset)
      this.codec.unpack(block, pending)
      const unreadFromUs = blocks[index + 1]?.firstUs ?? Number.POSITIVE_INFINITY
      if (pending.length < mergeAt && index + 1 < blocks.length) continue
      const ready = pending.sort(byTime).findLastIndex(({ timeUs }) => timeUs <= unreadFromUs) + 1
      const batch = pending.slice(0, ready)
      pending = pending.slice(ready)
      // Waiting for as many new records as are left over keeps the merging linear when many runs overlap.
      mergeAt = pending.length * 2 + this.runRecords / 8
      if (batch.length) yield batch
      await setImmediate()
    }
  }

  close(): void {
    if (!this.closed && this.file !== undefined) closeSync(this.file)
    this.closed = true
  }

  private spill(): void {
    const run = this.run.sort(byTime)
    const blockRecords = Math.ceil(this.runRecords / BLOCKS_PER_RUN)
    const packed: Buffer[] = []
    this.run = []
    for (let start = 0; start < run.length; start += blockRecords) {
      const block = this.codec.pack(run.slice(start, start + blockRecords))
      this.blocks.push({ firstUs: run[start]?.timeUs ?? 0, offset: this.size, length: block.length })
      this.size += block.length
      packed.push(block)
    }
    if (!packed.length) return
    try {
      this.file ??= openScratchFile()
      appendFileSync(this.file, Buffer.concat(packed))
    } catch (error) {
      throw new EnvironmentError(`cannot sort the recording in ${tmpdir()} (TMPDIR moves it): ${messageOf(error)}`)
    }
  }
}
