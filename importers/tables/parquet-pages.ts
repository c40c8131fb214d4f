import zlib from 'node:zlib'
import type { AsyncBuffer, ColumnMetaData, Compressors, RowGroup, SchemaTree } from 'hyparquet'
import { parquetHeader } from 'hyparquet/src/column.js'
import { decompressPage } from 'hyparquet/src/datapage.js'
import { getMaxDefinitionLevel, getMaxRepetitionLevel, getSchemaPath } from 'hyparquet/src/schema.js'
import { readVarInt } from 'hyparquet/src/thrift.js'
import type { FileMetaData, PageHeader } from 'hyparquet/src/types.js'
import { compressors as codecs, decompressLz4Raw } from 'hyparquet-compressors'

export const compressors: Compressors = {
  ...codecs,
  // It fails on an empty block, such as the dictionary of a column of nulls.
  LZ4_RAW: (bytes, length) => (length ? decompressLz4Raw(bytes, length) : new Uint8Array()),
}

const readerOf = (bytes: Uint8Array) => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  offset: 0,
})

function count(value: number | undefined, most: number | bigint): number {
  if (value === undefined || !Number.isInteger(value) || value < 0 || value > most) throw new RangeError()
  return value
}

/** Walks Parquet's mix of repeated and bit-packed runs, none of which may be longer than its page. */
function checkRuns(bytes: Uint8Array, bitWidth: number, values: number): void {
  const reader = readerOf(bytes)
  for (let seen = 0; seen < values && reader.offset < bytes.length; ) {
    const header = readVarInt(reader)
    const isPacked = header & 1
    // Some writers pad their last packed run to a whole block.
    const length = count(header >> 1, isPacked ? values + 256 : values)
    seen += isPacked ? length * 8 : length
    reader.offset += isPacked ? length * bitWidth : Math.ceil(bitWidth / 8)
  }
}

function checkPage(stored: Uint8Array, header: PageHeader, column: ColumnMetaData, path: SchemaTree[]): void {
  // Few writers add a checksum, and Node has crc32 only from 20.15.
  if (header.crc !== undefined && zlib.crc32 && zlib.crc32(stored) !== header.crc >>> 0) throw new RangeError()
  const size = count(header.uncompressed_page_size, column.total_uncompressed_size)
  const v2 = header.type === 'DATA_PAGE_V2' ? header.data_page_header_v2 : undefined
  const page = header.type === 'DICTIONARY_PAGE' ? header.dictionary_page_header : (v2 ?? header.data_page_header)
  if (header.type === 'DICTIONARY_PAGE') return void count(page?.num_values, size * 8)
  const values = count(page?.num_values, column.num_values)
  if (v2) count(v2.num_nulls, values)

  let rest = v2 ? stored : decompressPage(stored, size, column.codec, compressors)
  const take = (length: number): Uint8Array => {
    const taken = rest.subarray(0, count(length, rest.length))
    rest = rest.subarray(length)
    return taken
  }
  const takePrefixed = (): Uint8Array => take(readerOf(take(4)).view.getUint32(0, true))
  for (const [maxLevel, length] of [
    [getMaxRepetitionLevel(path), v2?.repetition_levels_byte_length],
    [getMaxDefinitionLevel(path), v2?.definition_levels_byte_length],
  ] as const) {
    if (v2 || maxLevel) checkRuns(v2 ? take(length ?? -1) : takePrefixed(), 32 - Math.clz32(maxLevel), values)
  }

  if (!/RLE|DICTIONARY/.test(page?.encoding ?? '') || !rest.length) return
  if (v2?.is_compressed) rest = decompressPage(rest, size - (stored.length - rest.length), column.codec, compressors)
  if (column.type === 'BOOLEAN') checkRuns(takePrefixed(), 1, values)
  else checkRuns(rest.subarray(1), count(rest[0] ?? 0, 32), values)
}

/** hyparquet believes every length in a page, so a damaged one can keep it looping, or fill the memory. */
export async function checkPages(file: AsyncBuffer, { schema }: FileMetaData, group: RowGroup): Promise<void> {
  for (const { meta_data: column } of group.columns) {
    if (!column) continue
    const start = Number(column.dictionary_page_offset || column.data_page_offset)
    const end = start + Number(column.total_compressed_size)
    try {
      const chunk = new Uint8Array(await file.slice(count(start, end), count(end, file.byteLength)))
      const path = getSchemaPath(schema, column.path_in_schema)
      for (const reader = readerOf(chunk); reader.offset < chunk.length - 1; ) {
        const header = parquetHeader(reader)
        const end = reader.offset + count(header.compressed_page_size, chunk.length - reader.offset)
        checkPage(chunk.subarray(reader.offset, end), header, column, path)
        reader.offset = end
      }
    } catch (cause) {
      throw new Error(`a page of the column "${column.path_in_schema?.join('.')}" is damaged`, { cause })
    }
  }
}
