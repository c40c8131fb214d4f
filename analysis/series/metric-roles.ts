import type { MetricRole } from '../../schemas/roles.js'
import { matchesWildcard } from '../wildcard.js'

/** "PodCpuUsage_p90latency" gives "pod cpu usage p 90 latency". */
export function wordsOf(name: string): string {
  return name
    .replace(/(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})|(\p{L})(\d)|(\d)(\p{L})/gu, '$1$3$5$7 $2$4$6$8')
    .replace(/[^\p{L}\d%]+/gu, ' ')
    .toLowerCase()
}

// The first match wins, so the narrower meanings come first.
const LEXICON: [MetricRole, RegExp][] = [
  ['ignore', /\b(uptime|timestamp|\w*idle|spec|start time|last seen|cfs periods)\b|\b(info|created)$/],
  ['cpu-throttling', /\b(cpu|cfs)\b.*\bthrottl|\bcfs\b/],
  ['restarts', /\b(restarts?|oom\w*|crash\w*)\b/],
  ['network-errors', /\b(re?tr?ans\w*|packet loss)\b|\b(net\w*|tcp|udp|packets?)\b.*\b(err\w*|drop\w*|loss|lost)\b/],
  // Page faults and the like, which are routine.
  ['other', /\bmem\w*\b.*\b(fail|\w*fault)/],
  ['success', /\b(availability|sr|succ\w* (rate|ratio|percent\w*))\b/],
  ['errors', /\b(err\w*|fail\w*|5 xx|exceptions?|timeouts?)\b/],
  ['ignore', /\b(limits?|quota|capacity)\b(?! utili)/],
  ['other', /\b(free|available|avail|size)\b|\bmem\w*\b.*\b(cache[sd]?|mapped)\b/],
  ['disk', /\b(disk\w*|dsk\w*|fs|filesystem|iowait|wio|iops|blkio|inodes?|volume|await)\b/],
  ['cpu', /\bcpu\w*\b/],
  [
    'saturation',
    /\b(gc|queue\w*|backlog|lag|pending|threads?|connections?|pool|sessions?|active|event ?loop|load \d+)\b/,
  ],
  ['memory', /\b(mem\w*|rss|heap|working set|swap)\b/],
  ['client-latency', /\b(client|outbound|outgoing|upstream)\b.*\b(latency|duration|(milli)?seconds)\b/],
  [
    'latency',
    /\b(lat|latency|duration|rt|mrt|rrt|delay|elapsed|(response|avg|requests?|handling|processing) (time|(milli)?seconds))\b/,
  ],
  ['network-io', /\b(net\w*|bytes|rx|tx|bandwidth|packets?)\b/],
  ['other', /\b(client|outbound|outgoing|cache)\b/],
  ['traffic', /\b(requests?|req|calls?|handled|[rqt]ps|ops|throughput|workload|load|lod|cnt|hits)\b/],
  ['up', /^up$|\b(ready|healthy|alive)\b/],
]

const IDLE_LABEL = /\b(?:state|mode)"?[=:]"?(?:idle|free|cached|buffered)\b/

export function metricRole(
  name: string,
  unit: string,
  labels: string,
  overrides: Record<string, MetricRole>,
): MetricRole {
  const override = Object.entries(overrides).find(([pattern]) => matchesWildcard(pattern, name))
  if (override) return override[1]
  if (IDLE_LABEL.test(labels)) return 'ignore'
  const words = wordsOf(name)
  const role = LEXICON.find(([, pattern]) => pattern.test(words))?.[0] ?? 'other'
  return (role === 'other' || role === 'traffic') && /^(ms|us|µs|ns)$/.test(unit) ? 'latency' : role
}

const FAILED_LABELS = [
  /\b\w*(?:status|code)"?[=:]"?(?:5\d\d\b|5xx|(?:STATUS_CODE_)?ERROR)/i,
  /\berror[._]type\b|\boutcome"?[=:]"?(?:SERVER_)?(?:ERROR|FAIL)/i,
  // The gRPC codes that blame the server, by number and by name.
  /\b(?:grpc|rpc)[\w.]*(?:status|code)"?[=:]"?(?:2|4|1[2-5]|unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss)\b/i,
]

/** Whether a request metric's labels say that those requests failed. */
export const labelsFailure = (labels: string): boolean => FAILED_LABELS.some((pattern) => pattern.test(labels))

/** What a value would be at 100%, if the metric is a share of some limit. */
export function fullScale(name: string, unit: string): number | undefined {
  const words = wordsOf(name)
  if (unit === '%' || /%|\b(percent\w*|pct|perc)\b/.test(words)) return 100
  return unit === '1' && /\butili[sz]ation\b/.test(words) ? 1 : undefined
}

/** The share of requests that a latency figure speaks for. The 99th percentile describes few, and is noisy for that. */
export function shareDescribed(name: string, labels: string): number {
  const words = wordsOf(name)
  const percentile = /\bquantile"?[=:]"?0\.(\d+)/.exec(labels)?.[1] ?? /\b(?:p )?([5-9]\d+)\b/.exec(words)?.[1]
  if (percentile) return Math.min(1, 2 * (1 - Number(`0.${percentile}`)))
  return /\bmax\b/.test(words) ? 0.01 : 1
}

/** Whether a gauge of traffic counts the requests of its interval, as against giving a rate. */
export const countsPerInterval = (name: string): boolean => /\b(sum|count|cnt|total|num)\b/.test(wordsOf(name))

/** Tables of pod metrics often repeat their node's readings, which say nothing about the pod. */
export const describesNode = (name: string): boolean => /^(k 8 s )?(node|host)\b/.test(wordsOf(name))
