import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { z } from 'zod'
import { groupBy } from '../analysis/collections.js'
import { keyOf, mapTables, rowCount } from '../analysis/summaries/merge.js'
import { avroTypeOf, Bytes } from '../schemas/avro.js'
import { DEFLATE } from '../schemas/columns.js'
import { EnvironmentError } from '../schemas/errors.js'
import { type CallRow, type SummaryRows, summaryCodec, type WindowSummary } from '../schemas/summary.js'

/** The large tables. Those that are read together, and share their example traces, are stored together. */
const SECTIONS: (keyof SummaryRows)[][] = [['metrics'], ['logs'], ['operations', 'calls', 'sequences']]
export const FORMAT = `${summaryCodec.format}+sections`

/** The outline and each section are deflated summaries. */
const Stored = z.object({ rows: z.int(), outline: Bytes, sections: z.array(Bytes) })
const { type } = avroTypeOf('StoredWindow', Stored)

const deflated = (summary: WindowSummary): Buffer => deflateRawSync(summaryCodec.encode(summary), DEFLATE)

function edgesOf(calls: readonly CallRow[]): CallRow[] {
  const byEdge = groupBy(calls, (row) =>
    keyOf(row.service, row.namespace, row.cluster, row.callee, row.calleeNamespace),
  )
  return [...byEdge.values()].flatMap((same) => same.slice(0, 1))
}

export function packWindow(summary: WindowSummary): { format: string; bytes: Buffer } {
  const { environment, startMs, endMs } = summary
  const blank = { environment, startMs, endMs, lateRecords: 0, droppedRecords: 0, lateSenders: [] }
  const only = (isKept: (table: keyof SummaryRows) => boolean): SummaryRows =>
    mapTables((table) => (isKept(table) ? summary[table] : []))
  const stored: z.infer<typeof Stored> = {
    rows: rowCount(summary),
    outline: deflated({
      ...summary,
      ...only((table) => !SECTIONS.flat().includes(table)),
      calls: edgesOf(summary.calls),
    }),
    sections: SECTIONS.map((tables) => deflated({ ...blank, ...only((table) => tables.includes(table)) })),
  }
  return { format: FORMAT, bytes: type.toBuffer(stored) }
}

/** A section is decoded when one of its tables is first read. Most readers of a large window need few of them. */
export function unpackWindow(
  format: string,
  bytes: Buffer,
  { outlineOnly = false } = {},
): { summary: WindowSummary; rows: number } {
  const [version = '', packing] = format.split('+')
  const inflated = (part: Buffer): WindowSummary => summaryCodec.decode(inflateRawSync(part), version)
  if (summaryCodec.reads(version) && packing === 'deflate') {
    const summary = inflated(bytes)
    return { summary, rows: rowCount(summary) }
  }
  if (format !== FORMAT)
    throw new EnvironmentError(`the store holds windows as ${format}; this release reads ${FORMAT}`)
  const { rows, outline, sections }: z.infer<typeof Stored> = type.fromBuffer(bytes)
  const summary = inflated(outline)
  if (outlineOnly || sections.length === 0) return { summary, rows: rowCount(summary) }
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

export const withoutSections = (bytes: Buffer): Buffer => type.toBuffer({ ...type.fromBuffer(bytes), sections: [] })
