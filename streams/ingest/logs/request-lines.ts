import { durationUsOf, pathOf, type Request, statusOf, type TimeUnit, upstreamOf } from './request.js'

const MAX_LINE_CHARS = 8000
const METHOD = '(?<method>GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|CONNECT)'
const HAS_METHOD = new RegExp(`(?:^|"|\\| )${METHOD} `)
/** urllib3 logs its calls in the same words, after the address that it called. */
const REQUEST = String.raw`"(?<!:\/\/\S{1,200} ")${METHOD} (?<path>\S+)(?: HTTP/[\d.]+)?"`
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`
const COMBINED = String.raw`${REQUEST} (?<status>\d{3}) \S+ ${QUOTED} ${QUOTED}`
/** nginx writes one value for each upstream that it tried. */
const EACH = String.raw`[^\s,]+(?:(?:,| :) [^\s,]+){0,9}`

interface LineFormat {
  /** Has the groups method, path and status, and may have duration, upstream, address, upstreamTime, flags and rest. */
  pattern: string
  /** Of the durations that carry none. */
  unit: TimeUnit
}

/** The layouts of access logs, the more particular first. None depends on the line's time, which may be gone. */
const FORMATS: Record<string, LineFormat> = {
  'ingress-nginx': {
    pattern: String.raw`${COMBINED} \d+ (?<duration>[\d.]+) \[(?<upstream>[^\]]*)\] (?:\[[^\]]*\] )?(?<address>${EACH}) ${EACH} (?<upstreamTime>${EACH})`,
    unit: 's',
  },
  Traefik: {
    pattern: String.raw`${COMBINED} \d+ "(?<upstream>[^"]*)" "(?<address>[^"]*)" (?<duration>\d+)ms`,
    unit: 'ms',
  },
  'Envoy and Istio': {
    pattern: String.raw`${REQUEST} (?<status>\d{1,3}) (?<flags>[A-Za-z,-]+) (?:\S+ \S+ ${QUOTED} )?\d+ \d+ (?<duration>\d+) (?<upstreamTime>\S+) (?:${QUOTED} ){4}"(?<address>[^"]*)"(?: (?<upstream>\S+))?`,
    unit: 'ms',
  },
  HAProxy: {
    pattern: String.raw` (?<upstream>[^\s/]+)/\S+ (?:-?\d+/){4}\+?(?<duration>\d+) (?<status>-1|\d{3}) \S+ \S+ \S+ (?<flags>\S{2})\S{2} \S+ \S+ (?:\{[^}]*\} ){0,2}"${METHOD} (?<path>[^\s"]+)`,
    unit: 'ms',
  },
  "AWS's load balancers": {
    pattern: String.raw`:\d+ (?<address>\S+) [-\d.]+ (?<duration>[-\d.]+) [-\d.]+ (?<status>\d{3}) \S+ \d+ \d+ ${REQUEST}(?: ${QUOTED} \S+ \S+ (?<upstream>\S+))?`,
    unit: 's',
  },
  OpenStack: {
    pattern: String.raw`${REQUEST} status: (?<status>\d{3}) +len: \d+ (?:microversion: \S+ )?time: (?<duration>[\d.]+)`,
    unit: 's',
  },
  'the common and combined formats of Apache, nginx and application servers': {
    pattern: String.raw`${REQUEST} (?<status>\d{3})(?: [\d-]+(?: ${QUOTED} ${QUOTED})?)?(?<rest> .*|$)`,
    unit: 's',
  },
  Gin: {
    pattern: String.raw`\| (?<status>\d{3}) \| +(?<duration>\S+) \| +\S+ \| ${METHOD} +"(?<path>[^"]*)"`,
    unit: 'ms',
  },
  morgan: {
    pattern: String.raw`^${METHOD} (?<path>/\S*) (?<status>\d{3}) (?:\S+ - )?(?<duration>[\d.]+) ms`,
    unit: 'ms',
  },
}
const COMPILED = Object.values(FORMATS).map(({ pattern, unit }) => ({ pattern: new RegExp(pattern), unit }))

/** What people append to the common and combined formats, best first. */
const APPENDED = {
  duration: [
    /\b(?:rt|request_time|duration|response_time)[=:] ?"?([\d.]+(?:[nuµm]?s)?)/,
    /^(?: "[^"]*")* "?(\d+\.\d+|[\d.]+ ?[nuµm]?s)"?(?= |$)/,
    /^(?: "[^"]*")* \d+ (\d+\.\d+)(?= |$)/,
  ],
  // Apache's %D.
  microseconds: [/^ (\d+)$/],
  upstream: [
    /\b(?:upstream_addr|upstream|ua)[=:] ?"?([\w.:[\]-]+:\d+)/,
    / "?((?:[a-z][\w.-]*|[\d.]{7,15}):\d+)"?(?= |$)/,
  ],
  upstreamTime: [/\b(?:urt|upstream_response_time|upstream_time)[=:] ?"?([\d.]+)/],
}

const firstIn = (text: string, patterns: RegExp[]): string | undefined =>
  text ? patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean) : undefined

export const mayBeRequest = (text: string): boolean => HAS_METHOD.test(text)

/** The request in a line of an access log. */
export function requestInText(text: string): Request | undefined {
  if (!mayBeRequest(text)) return undefined
  const [line = ''] = text.slice(0, MAX_LINE_CHARS).split('\n', 1)
  for (const { pattern, unit } of COMPILED) {
    const found = pattern.exec(line)?.groups
    const status = statusOf(found?.status ?? '')
    if (!found || Number.isNaN(status)) continue
    const { method = '', path = '', flags = '', rest = '' } = found
    const duration = found.duration ?? firstIn(rest, APPENDED.duration)
    return {
      method,
      path: pathOf(path),
      status,
      durationUs: duration ? durationUsOf(duration, unit) : durationUsOf(firstIn(rest, APPENDED.microseconds), 'us'),
      upstream: upstreamOf(found.upstream, found.address, firstIn(rest, APPENDED.upstream)),
      upstreamUs: durationUsOf(found.upstreamTime ?? firstIn(rest, APPENDED.upstreamTime), unit),
      flags: flags.replace(/^-+$/, ''),
    }
  }
  return undefined
}
