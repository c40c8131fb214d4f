import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { z } from 'zod'
import { mapTables, rowCount } from '../analysis/summaries/merge.js'
import { avroTypeOf, Bytes } from '../schemas/avro.js'
import { EnvironmentError } from '../schemas/errors.js'
import { type SummaryRows, summaryCodec, type WindowSummary } from '../schemas/summary.js'

/** The large tables. Those that are read together, and share their example traces, are stored together. */
const SECTIONS: (keyof SummaryRows)[][] = [['metrics'], ['logs'], ['operations', 'calls', 'sequences']]
const FORMAT = `${summaryCodec.format}+sections`

/** The head and each section are deflated summaries. The head has all that is in no section. */
const Stored = z.object({ rows: z.int(), head: Bytes, sections: z.array(Bytes) })
const { type } = avroTypeOf('StoredWindow', Stored)

const deflated = (summary: WindowSummary): Buffer => deflateRawSync(summaryCodec.encode(summary), { level: 3 })

export function packWindow(summary: WindowSummary): { format: string; bytes: Buffer } {
  const { environment, startMs, endMs } = summary
  const blank = { environment, startMs, endMs, lateRecords: 0, droppedRecords: 0, lateSenders: [] }
  const only = (isKept: (table: keyof SummaryRows) => boolean): SummaryRows =>
    mapTables((table) => (isKept(table) ? summary[table] : []))
  const stored: z.infer<typeof Stored> = {
    rows: rowCount(summary),
    head: deflated({ ...summary, ...only((table) => !SECTIONS.flat().includes(table)) }),
    sections: SECTIONS.map((tables) => deflated({ ...blank, ...only((table) => tables.includes(table)) })),
  }
  return { format: FORMAT, bytes: type.toBuffer(stored) }
}

/** A section is decoded when one of its tables is first read. Most readers of a large window need few of them. */
export function unpackWindow(format: string, bytes: Buffer): { summary: WindowSummary; rows: number } {
  const [version = '', packing] = format.split('+')
  const inflated = (part: Buffer): WindowSummary => summaryCodec.decode(inflateRawSync(part), version)
  if (summaryCodec.reads(version) && packing === 'deflate') {
    const summary = inflated(bytes)
    return { summary, rows: rowCount(summary) }
  }
  if (format !== FORMAT)
    throw new EnvironmentError(`the store holds windows as ${format}; this release reads ${FORMAT}`)
  const { rows, head, sections }: z.infer<typeof Stored> = type.fromBuffer(bytes)
  const summary = inflated(head)
  for (const [at, tables] of SECTIONS.entries()) {
    let section: WindowSummary | undefined
    for (const table of tables) {
      Object.defineProperty(summary, table, {
        get() {
          section ??= inflated(sections[at] as Buffer)
          return section[table]
        },
      })
    }
  }
  return { summary, rows }
}
