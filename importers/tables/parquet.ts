import { buffer } from 'node:stream/consumers'
import {
  type AsyncBuffer,
  asyncBufferFromFile,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
} from 'hyparquet'
import { InputError, messageOf } from '../../schemas/errors.js'
import { textOf } from '../../streams/ingest/meaning/attributes.js'
import type { Content } from '../files/content.js'
import type { Intake } from '../intake.js'
import { isJaegerSpan, readJaegerSpan } from '../json/jaeger.js'
import { checkPages, compressors } from './parquet-pages.js'
import { TableReader } from './table.js'

/** A Date would drop the microseconds. */
function isoOf(micros: bigint): string {
  const fraction = String(((micros % 1_000_000n) + 1_000_000n) % 1_000_000n).padStart(6, '0')
  return `${new Date(Number(micros / 1000n)).toJSON()?.slice(0, 19)}.${fraction}Z`
}

const parsers = {
  timestampFromMilliseconds: (millis: bigint) => (millis == null ? null : isoOf(millis * 1000n)),
  timestampFromMicroseconds: (micros: bigint) => (micros == null ? null : isoOf(micros)),
  timestampFromNanoseconds: (nanos: bigint) => (nanos == null ? null : isoOf(nanos / 1000n)),
}

/** Parquet is read from its end, so a file that was compressed once more is held whole. */
async function seekable(content: Content, path: string): Promise<AsyncBuffer> {
  return content.compression ? new Uint8Array(await buffer(content.chunks)).buffer : asyncBufferFromFile(path)
}

async function readFooter(file: AsyncBuffer) {
  try {
    const metadata = await parquetMetadataAsync(file)
    const fields = parquetSchema(metadata).children.map(({ element: { name, logical_type: type } }) => ({
      name,
      local: type?.type === 'TIMESTAMP' && !type.isAdjustedToUTC,
    }))
    return { metadata, fields }
  } catch (cause) {
    throw new Error(`it is cut off, or its footer is damaged (${messageOf(cause)})`, { cause })
  }
}

/** Reads one row group at a time. */
export async function readParquet(content: Content, intake: Intake): Promise<void> {
  const explain = (error: unknown): Promise<never> =>
    Promise.reject(new InputError(`cannot read ${intake.path} as Parquet: ${messageOf(error)}`))
  const file = await seekable(content, intake.path)
  const { metadata, fields } = await readFooter(file).catch(explain)
  const header = fields.map(({ name }) => name)
  const jaeger = isJaegerSpan(Object.fromEntries(header.map((name) => [name, ''])))
  const table = new TableReader('Parquet', header, intake)
  intake.unit = 'row'
  let position = 0
  for (const group of metadata.row_groups) {
    await checkPages(file, metadata, group).catch(explain)
    const range = { rowStart: position, rowEnd: position + Number(group.num_rows) }
    for (const row of await parquetReadObjects({ file, metadata, compressors, parsers, ...range }).catch(explain)) {
      if (jaeger) intake.row(++position, row, (span) => readJaegerSpan(span, {}, intake))
      else
        table.push(
          ++position,
          fields.map(({ name, local }) => (local ? textOf(row[name]).replace(/Z$/, '') : textOf(row[name]))),
        )
    }
  }
  if (jaeger) intake.format = 'Parquet: Jaeger spans'
  else table.end()
}
