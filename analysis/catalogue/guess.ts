import type { CatalogueRow } from '../../schemas/catalogue.js'

/** "PodCpuUsage_p90latency" gives "pod cpu usage p 90 latency". */
export function wordsOf(name: string): string {
  return name
    .replace(/(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})|(\p{L})(\d)|(\d)(\p{L})/gu, '$1$3$5$7 $2$4$6$8')
    .replace(/[^\p{L}\d%]+/gu, ' ')
    .toLowerCase()
}

// The first match wins, so the narrower meanings come first.
const LEXICON: [CatalogueRow['role'], RegExp][] = [
  ['ignore', /\b(uptime|timestamp|\w*idle|spec|start time|last seen|cfs periods)\b|\b(info|created)$/],
  ['cpu-throttling', /\b(cpu|cfs)\b.*\bthrottl|\bcfs\b/],
  ['restarts', /\b(restarts?|oom\w*|crash\w*)\b/],
  ['network-errors', /\b(re?tr?ans\w*|packet loss)\b|\b(net\w*|tcp|udp|packets?)\b.*\b(err\w*|drop\w*|loss|lost)\b/],
  // Page faults and the like, which are routine.
  ['other', /\bmem\w*\b.*\b(fail|\w*fault)/],
  ['success', /\b(availability|sr|succ\w* (rate|ratio|percent\w*))\b|(?<!last )\bsuccess$/],
  ['errors', /\b(err\w*|fail\w*|5 xx|exceptions?|timeouts?)\b/],
  ['ignore', /\b(limits?|quota|capacity)\b(?! utili)/],
  ['other', /\bsize\b(?<!queue size)|\bmem\w*\b.*\b(cache[sd]?|mapped|free)\b/],
  ['disk', /\b(disk\w*|dsk\w*|fs|filesystem|iowait|wio|iops|blkio|inodes?|volume|await)\b/],
  ['cpu', /\bcpu\w*\b/],
  ['backlog', /\b(backlog|consumer\w* lag|queue (depth|length|size|messages))\b/],
  ['saturation', /\b(gc|queue\w*|lag|pending|threads?|connections?|pool|sessions?|active|event ?loop|load \d+)\b/],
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

const FREE = /\b(free|available|avail|remaining)\b/

/** What a value would be at 100%, if the metric is a share of some limit. */
function fullScale(words: string, unit: string): number | undefined {
  if (unit === '%' || /%|\b(percent\w*|pct|perc)\b/.test(words)) return 100
  return unit === '1' && /\butili[sz]ation\b/.test(words) ? 1 : undefined
}

/** The row that the catalogue would have for a metric, going by the words of its name and by its unit. */
export function guessRow(name: string, unit: string, labels: string): CatalogueRow {
  const words = wordsOf(name)
  const found = IDLE_LABEL.test(labels)
    ? 'ignore'
    : (LEXICON.find(([, pattern]) => pattern.test(words))?.[0] ?? 'other')
  const isTime = (found === 'other' || found === 'traffic') && /^(ms|us|µs|ns)$/.test(unit)
  const free = FREE.test(words) && found !== 'ignore' && found !== 'success'
  return {
    metric: [name],
    role: isTime ? 'latency' : free && found !== 'disk' && found !== 'memory' ? 'other' : found,
    free: free && (found === 'disk' || found === 'memory'),
    full: fullScale(words, unit),
    reason: found === 'disk' && (free || /\b(used|space|full)\b/.test(words)) ? 'disk-full' : undefined,
    // Tables of pod metrics often repeat their node's readings, which say nothing about the pod.
    about: /^(k 8 s )?(node|host)\b/.test(words) ? 'node' : undefined,
  }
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
