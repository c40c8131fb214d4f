import { resourceOf } from '../../schemas/resource.js'
import { DEFAULT_ENVIRONMENT, type Resource, type SpanRecord } from '../../schemas/telemetry.js'
import { cellAt, nameAt } from '../../streams/ingest/fields/field-names.js'
import { namesOwner } from '../../streams/ingest/fields/owner.js'
import { attributesIn, NO_ATTRIBUTES, resourceFrom } from '../../streams/ingest/meaning/attributes.js'
import { failedByStatus, type SpanReport, spanKindOf, spanMeaning } from '../../streams/ingest/meaning/spans.js'
import { statusIn } from '../../streams/ingest/meaning/status.js'
import { BrokenRow } from '../intake.js'
import { type Columns, ownerColumns, type RowReader } from './columns.js'
import { durationColumn } from './durations.js'
import { namedTimeColumn, timeColumn } from './time-column.js'

const NO_PARENT = /^(root|none|nil|undefined|-1|0+)$/i
const NO = /^(false|no?|0)$/i
const NO_MEANING = spanMeaning('unknown', NO_ATTRIBUTES, {})
const FLAG = /^(true|false|y(es)?|no?|\d*)$/i

/** Headers that name a span's operation only beside another. With a CMDB's id, a "service" is what it was asked to do. */
const OPERATION_HEADERS = [{ beside: 'cmdbid', keys: ['service', 'servicename'] }]

const operationByContext = (columns: Columns): number =>
  OPERATION_HEADERS.flatMap(({ beside, keys }) => (columns.keys.includes(beside) ? columns.named(keys) : []))[0] ?? -1

/** A column of resource attributes as JSON fills in what the plain columns leave out. */
function spanOwner(columns: Columns): (row: string[]) => Resource {
  const index = columns.claim(
    'resource',
    columns.candidates('resource').find((at) => columns.cells(at)[0]?.startsWith('{')) ?? -1,
  )
  const namedOf = index < 0 || namesOwner(columns) ? ownerColumns(columns) : undefined
  if (namedOf && index < 0) return namedOf
  return (row) => {
    const named = Object.entries(namedOf?.(row) ?? {}).filter(([, name]) => name && name !== DEFAULT_ENVIRONMENT)
    const described = resourceFrom(attributesIn(cellAt(row, index)))

    return resourceOf({ ...described, ...Object.fromEntries(named) })
  }
}

/** Undefined if no column says whether a span failed. */
function failureColumns(columns: Columns): ((row: string[]) => SpanReport) | undefined {
  const success = columns.claim('success')
  const statuses = columns.candidates('status').map((index) => columns.claim('status', index))
  if (success < 0 && !statuses.length) return undefined
  const failed = (row: string[], index: number): boolean => {
    const cell = nameAt(row, index)
    return /error|failed/.test(columns.keys[index] ?? '') ? cell !== '' && !NO.test(cell) : failedByStatus(cell)
  }
  const messages = [
    ...columns.candidates('errorMessage').map((index) => columns.claim('errorMessage', index)),
    ...statuses.filter((index) => columns.keys[index] === 'error'),
  ]
  // A small number may be OTLP's status as well as gRPC's.
  const codeAt = (row: string[], index: number): number =>
    cellAt(row, index).length > 2 ? statusIn(cellAt(row, index)) : 0
  return (row) => ({
    failed:
      (success >= 0 && NO.test(cellAt(row, success))) || statuses.some((index) => failed(row, index)) || undefined,
    status: statuses.reduce((code, index) => code || codeAt(row, index), 0),
    message: messages.map((index) => nameAt(row, index)).find((cell) => !FLAG.test(cell)),
  })
}

export function spanRows(columns: Columns): RowReader {
  const [trace, span, parent] = [columns.claim('traceId'), columns.claim('spanId'), columns.claim('parentSpanId')]
  const startOf = timeColumn(columns, columns.has('start') ? 'start' : 'time')
  const endOf = namedTimeColumn(columns, 'end')
  const lengthOf = endOf ? (row: string[], startUs: number) => endOf(row) - startUs : durationColumn(columns, startOf)
  const operation = columns.claim('operation', columns.candidates('operation')[0] ?? operationByContext(columns))
  const ownerOf = spanOwner(columns)
  const [kindIndex, peerIndex, attributesIndex] = [
    columns.claim('kind'),
    columns.claim('peer'),
    columns.claim('attributes'),
  ]
  const reportOf = failureColumns(columns)
  return (row) => {
    const startUs = startOf(row)
    const durationUs = lengthOf(row, startUs)
    const traceId = nameAt(row, trace)
    const spanId = nameAt(row, span)
    const parentId = nameAt(row, parent)
    if (!traceId || !spanId) throw new BrokenRow('it lacks a trace id or a span id')
    if (durationUs < 0) throw new BrokenRow('it ends before it starts')
    if (durationUs > startUs / 2) throw new BrokenRow('it lasts for decades')
    const attributes = attributesIn(cellAt(row, attributesIndex))
    const peer = nameAt(row, peerIndex)
    const kind = kindIndex >= 0 ? spanKindOf(cellAt(row, kindIndex)) : peer ? 'client' : 'unknown'
    const meaning = reportOf || attributes.size ? spanMeaning(kind, attributes, reportOf?.(row) ?? {}) : NO_MEANING
    const record: SpanRecord = {
      signal: 'span',
      timeUs: startUs + durationUs,
      resource: ownerOf(row),
      durationUs,
      traceId,
      spanId,
      parentSpanId: parentId === spanId || NO_PARENT.test(parentId) ? '' : parentId,
      operation: cellAt(row, operation),
      kind,
      failed: meaning.failed,
      peer: peer || meaning.peer,
    }
    if (meaning.detail) record.detail = meaning.detail
    columns.intake.add(record)
  }
}
