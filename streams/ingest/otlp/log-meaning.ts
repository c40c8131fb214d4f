import { resourceOf } from '../../../schemas/resource.js'
import {
  EventKind,
  type EventRecord,
  type LogRecord,
  type Resource,
  type TelemetryRecord,
} from '../../../schemas/telemetry.js'
import { entryInText, type LogEntry, plainEntry, severityOfEntry } from '../logs/entry.js'
import { requestSpans } from '../logs/request.js'
import { requestInText } from '../logs/request-lines.js'
import { type Attributes, firstText, textOf, UNKNOWN_SERVICE } from '../meaning/attributes.js'
import { type KubernetesEvent, kubernetesEventIn, kubernetesRecord } from '../meaning/kubernetes-events.js'
import { severityOf } from '../meaning/severity.js'
import { type LogItem, OWN } from './items.js'

const ERROR_MESSAGES = ['exception.message', 'error.message', 'error', 'err']
const OF_KUBERNETES_EVENTS = ['event.reason', 'object.kind', 'object.name', 'namespace.name', 'node.name'].map(
  (key) => `k8s.${key}`,
)
/** The only attributes of a log record that are read, so a decoder may skip the rest. */
export const LOG_ATTRIBUTES = ['event.name', 'exception.type', ...ERROR_MESSAGES, ...OF_KUBERNETES_EVENTS]

const DEPLOY_EVENT = /(^|[._])(deploy(ment|ed)?|rollout)([._]|$)/i
const ROLLBACK_EVENT = /(^|[._])rollback([._]|$)/i
const CHANGE_EVENT = /(^|[._])(config(uration)?|feature_flag)[._](changed?|updated?)$/i

/** The Collector's k8s_events receiver spreads an event over attributes; its k8sobjects receiver puts it in the body. */
function kubernetesEventOf(log: LogItem, ofResource: Attributes): KubernetesEvent | undefined {
  const text = (key: string): string => textOf(log.attributes.get(key) ?? ofResource.get(key))
  if (!text('k8s.event.reason') || !text('k8s.object.name')) return kubernetesEventIn(log.body)
  return {
    reason: text('k8s.event.reason'),
    message: textOf(log.body),
    warning: log.severity >= 13 || log.severityText === 'Warning',
    objectKind: text('k8s.object.kind'),
    objectName: text('k8s.object.name'),
    namespace: text('k8s.namespace.name'),
    node: text('k8s.node.name'),
    time: '',
  }
}

function eventKindOf(name: string): EventRecord['kind'] | undefined {
  if (name.startsWith(OWN.event)) return EventKind.safeParse(name.slice(OWN.event.length)).data
  if (ROLLBACK_EVENT.test(name)) return 'rollback'
  if (DEPLOY_EVENT.test(name)) return 'deploy'
  return CHANGE_EVENT.test(name) ? 'change' : undefined
}

/** The body is read as a line of a file would be, unless it is a record's own text. */
function entryOf({ body }: LogItem, exact: boolean): LogEntry {
  return exact ? plainEntry(textOf(body)) : entryInText(textOf(body))
}

function withException(message: string, attributes: Attributes): string {
  if (attributes.size === 0) return message
  const exception = [textOf(attributes.get('exception.type')), firstText(attributes, ERROR_MESSAGES)].filter(
    (part) => !/^(true|false|<nil>)$/.test(part),
  )
  return [message, ...exception.filter((part) => !message.includes(part))].filter(Boolean).join(': ')
}

/**
 * A log record is a line of a log, unless it is one of the events that explain incidents. A line of an access log also
 * gives the spans of its request. `ordinal` is the record's place in its payload.
 */
export function logMeaning(log: LogItem, sender: Resource, ofResource: Attributes, ordinal: number): TelemetryRecord[] {
  const timeUs = log.timeUs || log.observedUs
  const event = kubernetesEventOf(log, ofResource)
  if (event) return [kubernetesRecord(event, timeUs, sender.environment, sender.cluster)]
  const name = log.eventName || firstText(log.attributes, ['event.name'])
  const kind = name ? eventKindOf(name) : undefined
  const exact = ofResource.get(OWN.exact) === true
  const entry = entryOf(log, exact)
  const text = withException(entry.text, log.attributes) || (name.startsWith(OWN.event) ? '' : name)
  if (kind) return [{ signal: 'event', timeUs, resource: sender, kind, text }]
  const isUnnamed = !sender.service || sender.service.startsWith(UNKNOWN_SERVICE)
  const resource = isUnnamed && entry.owner?.service ? ownerInBody(entry.owner, sender) : sender
  const stated = log.severity >= 1 && log.severity <= 24 ? log.severity : severityOf(log.severityText)
  const line: LogRecord = {
    signal: 'log',
    timeUs,
    resource,
    severity: stated || (entry.priority ? severityOfEntry(entry) : entry.severity),
    text,
    traceId: idOf(log.traceId, log.attributes, OWN.traceId) || entry.traceId,
    spanId: idOf(log.spanId, log.attributes, OWN.spanId) || entry.spanId,
  }
  const request = exact || !timeUs ? undefined : (entry.request ?? requestInText(text))
  return request ? [line, ...requestSpans(request, resource, timeUs, ordinal)] : [line]
}

function ownerInBody({ service, instance, node, namespace }: Resource, sender: Resource): Resource {
  return resourceOf({
    ...sender,
    service,
    instance,
    node: node || sender.node,
    namespace: namespace || sender.namespace,
  })
}

/** An id of all zeros is OTLP's way to say none. */
export function idOf(hex: string, attributes: Attributes, ownKey: string): string {
  return (attributes.size ? textOf(attributes.get(ownKey)) : '') || (/^0*$/.test(hex) ? '' : hex)
}
