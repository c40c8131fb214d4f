import { isObject } from '../../../schemas/json.js'
import { EventKind, type EventRecord, type LogRecord, type Resource } from '../../../schemas/telemetry.js'
import { type Attributes, firstText, textOf } from '../meaning/attributes.js'
import { type KubernetesEvent, kubernetesEventIn, kubernetesRecord } from '../meaning/kubernetes-events.js'
import { severityOf } from '../meaning/severity.js'
import { type LogItem, OWN } from './items.js'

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

function messageOf({ body, attributes }: LogItem): string {
  const message = textOf(isObject(body) ? (body.message ?? body.msg ?? body) : body)
  const ofBody = isObject(body) && (body.message ?? body.msg) ? textOf(body.error ?? body.err) : ''
  const exception = [
    textOf(attributes.get('exception.type')),
    firstText(attributes, ['exception.message', 'error.message', 'error', 'err']) || ofBody,
  ].filter((part) => !/^(true|false|<nil>)$/.test(part))
  return [message, ...exception.filter((part) => !message.includes(part))].filter(Boolean).join(': ')
}

/** A log record is a line of a log, unless it is one of the events that explain incidents. */
export function logMeaning(log: LogItem, resource: Resource, ofResource: Attributes): LogRecord | EventRecord {
  const timeUs = log.timeUs || log.observedUs
  const event = kubernetesEventOf(log, ofResource)
  if (event) return kubernetesRecord(event, timeUs, resource.environment, resource.cluster)
  const name = log.eventName || firstText(log.attributes, ['event.name'])
  const kind = name ? eventKindOf(name) : undefined
  const text = messageOf(log) || (name.startsWith(OWN.event) ? '' : name)
  if (kind) return { signal: 'event', timeUs, resource, kind, text }
  return {
    signal: 'log',
    timeUs,
    resource,
    severity: log.severity >= 1 && log.severity <= 24 ? log.severity : severityOf(log.severityText),
    text,
    traceId: idOf(log.traceId, log.attributes, OWN.traceId),
    spanId: idOf(log.spanId, log.attributes, OWN.spanId),
  }
}

/** An id of all zeros is OTLP's way to say none. */
export function idOf(hex: string, attributes: Attributes, ownKey: string): string {
  return (attributes.size ? textOf(attributes.get(ownKey)) : '') || (/^0*$/.test(hex) ? '' : hex)
}
