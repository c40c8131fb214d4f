import { stripVTControlCharacters } from 'node:util'
import type { LogRecord, Resource } from '../../../schemas/telemetry.js'
import { cellAt, FieldNames, nameAt } from '../fields/field-names.js'
import { type OwnerOptions, ownerFields } from '../fields/owner.js'
import { byShape, flatten } from '../fields/parse.js'
import { keyOf, withoutEnvelope } from '../fields/roles.js'
import { parseObject } from '../meaning/attributes.js'
import { severityInText, severityOf, severityOfSyslog } from '../meaning/severity.js'
import { describeRequest, hasFailed, type Request } from './request.js'
import { requestFields } from './request-fields.js'

/** What a line of a log says, apart from its time. */
export interface LogEntry extends Pick<LogRecord, 'severity' | 'text' | 'traceId' | 'spanId'> {
  /** The severity that syslog or journald gave the line, or 0. */
  priority: number
  owner: Resource | undefined
  /** Set where its fields describe a request. */
  request: Request | undefined
}

/** What a structured logger keeps beside the message, and a reader needs with it. */
const DETAIL =
  /^(attr|fields|jsonpayload|attributes)*((err|error|exception|thrown)(type|message|msg)?|(err|error|exception)?(stack|stacktrace)|excinfo|thrownname)$/
/** These hold a level in MongoDB's and Datadog's logs, and anything at all in others'. */
const POSSIBLE_LEVELS = ['s', 'status']
const CONTAINER_RUNTIME = /^\d{4}-\S+ std(?:out|err) [FP] /
const INFO = 9
const ERROR = 17

export const withoutTerminalCodes = (text: string): string =>
  text.includes('\x1b') ? stripVTControlCharacters(text) : text

export function plainEntry(text: string): LogEntry {
  return { severity: 0, priority: 0, text, traceId: '', spanId: '', owner: undefined, request: undefined }
}

/** journald marks all that a program prints as info, so there the level in the text counts for more. */
export function severityOfEntry({ severity, priority, text }: LogEntry): number {
  return severity || (priority !== INFO && priority) || severityInText(text) || priority
}

function levelFields(fields: FieldNames): (row: string[]) => Pick<LogEntry, 'severity' | 'priority'> {
  const levels = [...fields.candidates('level'), ...(fields.ofLog ? fields.named(POSSIBLE_LEVELS) : [])]
  // GELF's level is syslog's number too.
  const [priority = -1] = fields.named([
    'priority',
    'syslogseverity',
    ...(fields.keys.includes('shortmessage') ? ['level'] : []),
  ])
  fields.claim('level', levels[0] ?? priority)
  const severityAt = (row: string[], index: number): number => {
    const stated = withoutTerminalCodes(cellAt(row, index))
    const isNumber = fields.keys[index] === 'severitynumber' && /^(1?\d|2[0-4])$/.test(stated)
    return isNumber ? Number(stated) : severityOf(stated)
  }
  const isSyslog = fields.keys[priority] !== 'priority' || fields.header[priority] === 'PRIORITY'
  return (row) => ({
    severity: levels.reduce((severity, index) => severity || severityAt(row, index), 0),
    priority: isSyslog ? severityOfSyslog(cellAt(row, priority)) : 0,
  })
}

/** Google Cloud writes projects/shop/traces/ID, and a field called `trace` may as well hold a stack. */
function idField(fields: FieldNames, role: 'traceId' | 'spanId'): (row: string[]) => string {
  const index = fields.claim(
    role,
    fields.candidates(role).find((at) => keyOf(withoutEnvelope(fields.header[at] ?? '')) !== 'id') ?? -1,
  )
  if (/^(dd)?(trace|span)id$/.test(fields.keys[index] ?? 'traceid')) return (row) => nameAt(row, index)
  return (row) => /(?:^|\/)([\da-f]{16,32}|\d+)$/i.exec(cellAt(row, index))?.[1] ?? ''
}

export interface EntryOptions extends OwnerOptions {
  textIndex?: number | undefined
  /** The text of a line that has no field for it. Unset, it is the fields that have no other meaning. */
  fallbackText?: string
}

/** Claims the fields of a log's request, owner, text, level and trace. */
export function entryFields(fields: FieldNames, options: EntryOptions = {}): (row: string[]) => LogEntry {
  const requestOf = requestFields(fields)
  const ownerOf = ownerFields(fields, options)
  // structlog calls the message `event`.
  const [event] = fields.ofLog && !fields.has('text') ? fields.named(['event']) : []
  const text = fields.claim('text', options.textIndex ?? event)
  const levelOf = levelFields(fields)
  const [traceOf, spanOf] = [idField(fields, 'traceId'), idField(fields, 'spanId')]
  const details = fields
    .unclaimed()
    .filter((index) => text >= 0 && DETAIL.test(fields.keys[index] ?? ''))
    .map((index) => fields.claim('text', index))
  const rest = text < 0 ? fields.unclaimed() : []
  const spell = (row: string[]): string =>
    options.fallbackText ?? rest.map((index) => `${fields.header[index]}=${row[index]}`).join(' ')
  return (row) => {
    const request = requestOf?.(row)
    const written = cellAt(row, text)
    let message = written || (request ? describeRequest(request) : spell(row))
    for (const index of details) {
      const detail = nameAt(row, index)
      if (!message.includes(detail) && detail !== 'false') message += (detail.includes('\n') ? '\n' : ': ') + detail
    }
    const { severity, priority } = levelOf(row)
    const inner = entryInText(message.trimEnd())
    const owner = ownerOf(row)
    return {
      severity: request && !written ? (hasFailed(request) ? ERROR : INFO) : severity || inner.severity,
      priority: priority || inner.priority,
      text: inner.text,
      traceId: traceOf(row) || inner.traceId,
      spanId: spanOf(row) || inner.spanId,
      owner: owner?.service || !inner.owner?.service ? (owner ?? inner.owner) : inner.owner,
      request: request ?? inner.request,
    }
  }
}

const entryInFields = byShape((names) => entryFields(new FieldNames(names, { ofLog: true }), { fallbackText: '' }))

/** Reads the body of a log record, or the text in a wrapper such as Docker's {"log": …}. It may be a line of JSON. */
export function entryInText(line: string): LogEntry {
  const text = withoutTerminalCodes(line).replace(CONTAINER_RUNTIME, '')
  const object = parseObject(text.trimStart())
  if (!object) return plainEntry(text)
  const entry = entryInFields(flatten(object))
  // Docker wraps an empty line too.
  return entry.text || typeof object.log === 'string' ? entry : { ...entry, text }
}
