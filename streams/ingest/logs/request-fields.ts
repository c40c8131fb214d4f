import { cellAt, type FieldNames, nameAt } from '../fields/field-names.js'
import { plainKey, withoutEnvelope } from '../fields/roles.js'
import { durationUsOf, pathOf, type Request, statusOf, type TimeUnit, upstreamOf } from './request.js'

/** The names of a request's fields, best first, as `keyOf` spells them. */
const NAMES = {
  status:
    'downstreamstatus responsecode httpresponsestatuscode httpstatuscode httprequeststatus httprespstatus httpstatus resstatuscode responsestatuscode responsestatus elbstatuscode edgeresponsestatus scstatus statuscode status',
  method:
    'method requestmethod httpmethod httprequestmethod httprequestrequestmethod httpreqmethod reqmethod clientrequestmethod csmethod verb',
  path: 'path requestpath requesturi uri urlpath urloriginal httppath httpuri httptarget httpreqpath httpurldetailspath httprequestrequesturl requrl reqpath requesturl clientrequesturi csuristem url',
  line: 'request requestline httprequest',
  upstream:
    'upstreamcluster proxyupstreamname upstreamname backendname backend targetgrouparn proxyhost upstream upstreamaddr upstreamaddress upstreamhost serviceaddr',
  flags: 'responseflags terminationstate',
}

/** A field's name, its unit, and the name of another field that the line must have for that to hold. */
type Timing = [name: string, unit: TimeUnit, beside?: string]

const DURATIONS: Timing[] = [
  ['requesttime', 's'], // nginx
  ['duration', 'ns', 'downstreamstatus'], // Traefik
  ['duration', 's', 'requestproto'], // Caddy
  ['eventduration', 'ns'], // Elastic Common Schema
  ['httprequestlatency', 's'], // Google Cloud
  ['targetprocessingtime', 's'], // AWS
  ['timetaken', 's', 'xedgelocation'], // CloudFront
  ['timetaken', 'ms'], // IIS
  ['latency', 'ns', 'latencyhuman'], // Echo
  ['latenciesrequest', 'ms'], // Kong
  ['ta', 'ms'], // HAProxy
  ['totaltime', 'ms'],
  ['responsetime', 'ms'],
  ['requestduration', 'ms'],
  ['duration', 'ms'],
  ['elapsed', 'ms'],
  ['latency', 'ms'],
]
const UPSTREAM_DURATIONS: Timing[] = [
  ['upstreamresponsetime', 's'],
  ['upstreamservicetime', 'ms'],
  ['originduration', 'ns'],
]
const UNIT_WORDS: Record<string, TimeUnit> = {
  ...{ ns: 'ns', nanos: 'ns', us: 'us', usec: 'us', micros: 'us', microseconds: 'us' },
  ...{ ms: 'ms', msec: 'ms', millis: 'ms', milliseconds: 'ms', s: 's', sec: 's', seconds: 's' },
}
const DURATION_WITH_UNIT = new RegExp(
  `^(?:http)?(?:(?:request|response|total)time|(?:req|request|resp|response)?(?:duration|took|latency|elapsed))(${Object.keys(UNIT_WORDS).join('|')})$`,
)
/** Beside one of these, a "service" is the proxy's upstream and not the proxy. */
const PROXY_FIELDS = ['downstreamstatus', 'ingressname', 'proxyupstreamname']
const REQUEST_LINE = /^([A-Z]{3,10}) (\S+)/

const indexesOf = (fields: FieldNames, part: keyof typeof NAMES): number[] => fields.named(NAMES[part].split(' '))

/** Whether lines with these fields can describe requests. */
export function namesRequest(fields: FieldNames): boolean {
  const has = (part: keyof typeof NAMES): boolean => indexesOf(fields, part).length > 0
  const isTimed = fields.named(['requesttime', 'upstreamresponsetime']).length > 0
  return has('status') && (has('line') || (has('method') && has('path')) || isTimed)
}

function timingOf(fields: FieldNames, timings: Timing[]): [index: number, unit: TimeUnit] {
  for (const [name, unit, beside] of timings) {
    const [index] = fields.named([name])
    if (index !== undefined && (!beside || fields.keys.includes(beside))) return [index, unit]
  }
  return [-1, 'ms']
}

function durationField(fields: FieldNames): [index: number, unit: TimeUnit] {
  for (const index of fields.unclaimed()) {
    const name = withoutEnvelope(fields.header[index] ?? '').replace(/[()[\]]/g, '')
    const unit = UNIT_WORDS[DURATION_WITH_UNIT.exec(plainKey(name))?.[1] ?? '']
    if (unit) return [index, unit]
  }
  return timingOf(fields, DURATIONS)
}

/** Claims the fields of a request, if there are any. The reader gives undefined for a line that holds none. */
export function requestFields(fields: FieldNames): ((row: string[]) => Request | undefined) | undefined {
  if (!namesRequest(fields)) return undefined
  const hasText = fields.has('text')
  const statuses = indexesOf(fields, 'status')
  const [[method = -1], [path = -1], [line = -1], [flags = -1]] = [
    indexesOf(fields, 'method'),
    indexesOf(fields, 'path'),
    indexesOf(fields, 'line'),
    indexesOf(fields, 'flags'),
  ]
  const services = fields.named(PROXY_FIELDS).length ? fields.named(['servicename', 'service']) : []
  const upstreams = [...services, ...indexesOf(fields, 'upstream')]
  const [duration, unit] = durationField(fields)
  const [upstreamTime, upstreamUnit] = timingOf(fields, UPSTREAM_DURATIONS)
  // In an access log, `host` is the site that was asked for.
  const sites = hasText ? [] : fields.named(['host'])
  const meanings = {
    status: statuses.slice(0, 1),
    request: [method, path, line],
    duration: [duration],
    upstream: upstreams,
    'not used': sites,
  }
  for (const [meaning, indexes] of Object.entries(meanings))
    for (const index of indexes) if (index >= 0) fields.meanings[index] = meaning
  return (row) => {
    const status = statuses.map((index) => statusOf(cellAt(row, index))).find((code) => code >= 0)
    const [, verb = nameAt(row, method), target = nameAt(row, path)] = REQUEST_LINE.exec(cellAt(row, line)) ?? []
    // An application that logs a whole URL is the caller.
    const isCall = hasText && fields.keys[path] === 'url' && target.includes('://')
    if (status === undefined || isCall || (hasText && !verb && duration < 0)) return undefined
    return {
      method: verb,
      path: pathOf(target),
      status,
      durationUs: durationUsOf(cellAt(row, duration), unit),
      upstream: upstreamOf(...upstreams.map((index) => nameAt(row, index))),
      upstreamUs: durationUsOf(cellAt(row, upstreamTime), upstreamUnit),
      flags: nameAt(row, flags).replace(/^-+$/, ''),
    }
  }
}
