import type { ColumnRole } from '../../../schemas/config/input.js'

/** The headers that give a column its meaning, best first, as `keyOf` spells them. */
const HEADERS: Record<Role, string> = {
  time: 'time timestamp datetime ts eventtime timeunixnano epoch unixtime t date day timeofday createdat asctime realtimetimestamp 时间 日期 時刻 zeit datum',
  start: 'starttimeunixnano starttime start starttimestamp startedat begin',
  end: 'endtimeunixnano endtime end endtimestamp endedat',
  duration: 'duration elapsedtime elapsed spanduration latency',
  service:
    'service servicename resourceservicename component app appname application workload deployment microservice svc kuberneteslabelsapp syslogidentifier 服务 サービス',
  pod: 'pod podname k8spodname k8spod k8pod kubernetespodname',
  instance: 'cmdbid instance instanceid serviceinstanceid objectid entityname entity container containername',
  entityType: 'objecttype entityset entitytype',
  node: 'node nodename k8snodename k8nodename kubernetesnode kubernetesnodename kuberneteshost host hostname',
  environment: 'environment env deploymentenvironment deploymentenvironmentname',
  version: 'serviceversion appversion version',
  namespace:
    'namespace namespacename k8snamespace k8snamespacename kubenamespace kubernetesnamespace kubernetesnamespacename servicenamespace',
  cluster: 'cluster clustername k8scluster k8sclustername kubeclustername',
  metric: 'metric metricname kpikey kpiname kpi name series measurement variable 指标',
  value: 'value metricvalue val reading 值',
  unit: 'unit units',
  traceId: 'traceid ddtraceid',
  spanId: 'spanid ddspanid id',
  parentSpanId: 'parentspanid parentid parentspan parent pid',
  operation: 'operationname operation spanname name endpoint',
  kind: 'spankind kind',
  status: 'statuscode status httpstatuscode httpstatus error iserror failed haserror',
  errorMessage:
    'errormessage errormsg errordescription statusmessage statusmsg statusdescription exceptionmessage exceptionmsg exceptiondescription exception',
  alert: 'subject alert alertname alerttitle',
  success: 'success ok',
  peer: 'peer peerservice dsname',
  attributes: 'attributes spanattributes tags',
  resource: 'resources resource resourceattributes labels',
  text: 'message msg log body content line logline textpayload text 日志',
  level: 'level severity severitytext loglevel levelname lvl severitynumber',
  event: 'event eventtype eventkind kind type',
  caller: 'caller source src client from parent',
  callee: 'callee target dst destination server to child',
}

/** Further names that have a meaning only in a structured log. */
const LOG_FIELDS: Partial<Record<Role, string>> = {
  time: 'tdate timelocal timeiso8601 timegenerated timetimestamp instant acceptdate requestdate logtime edgestarttimestamp',
  service: 'servicecontextservice applicationname kuberneteslabelsappkubernetesioname',
  instance: 'kubernetescontainername',
  node: 'computer machinename',
  traceId: 'tr oteltraceid logginggoogleapiscomtrace trace',
  spanId: 'sp otelspanid logginggoogleapiscomspanid',
  text: 'renderedmessage messagetemplate shortmessage logmessage formattedmessage raw',
  level: 'recordlevelname',
}

/** The objects in which loggers and log stores nest a line's own fields. */
const ENVELOPES =
  /^(?:(?:attributes|fields|jsonPayload|properties|record|resources?|labels|content|contextMap|mdc|extra)\.)+/i

/** The configuration can map only the roles in `ColumnRole`. */
export type Role = ColumnRole | 'entityType' | 'attributes' | 'resource' | 'errorMessage' | 'alert'

const KEYS = new Map(Object.entries(HEADERS).map(([role, names]) => [role, names.split(' ')]))
const KNOWN = new Set([...KEYS.values()].flat())

/** `CpuUsage(m)` is the name CpuUsage and the unit m. */
export function splitUnit(header: string): { name: string; unit: string } {
  const [, name = header, unit = ''] =
    (/[)\]）]$/.test(header) && /^(.+?) ?[([（]([^()[\]]{1,20})[)\]）]$/.exec(header)) || []
  return { name, unit }
}

const UNIT_SUFFIX =
  /^((?:time|timestamp|ts|epoch|starttime|start|endtime|end|duration|elapsed|latency)(?:unixnano)?)(?:in|unix|epoch)?(ns|nanos?|nanoseconds|us|micros|microseconds|ms|millis|milliseconds|s|secs?|seconds|utc|iso|local)$/

export const plainKey = (header: string): string =>
  splitUnit(header)
    .name.normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '')

/** A header without its case, spacing, punctuation or unit. */
export function keyOf(header: string): string {
  const key = plainKey(header)
  return UNIT_SUFFIX.exec(key)?.[1] ?? key
}

/** The unit in `duration (ms)` or `durationMs`. */
export function unitOfHeader(header: string): string {
  return (splitUnit(header).unit || UNIT_SUFFIX.exec(plainKey(header))?.[2] || '').replace(/^nano$/, 'ns')
}

export const keysFor = (role: Role): string[] => KEYS.get(role) ?? []

export const logKeysFor = (role: Role): string[] => LOG_FIELDS[role]?.split(' ') ?? []

export const withoutEnvelope = (name: string): string => name.replace(ENVELOPES, '')

export const isKnownHeader = (header: string): boolean => KNOWN.has(keyOf(header))
